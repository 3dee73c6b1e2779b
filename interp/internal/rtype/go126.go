//go:build !go1.27

package rtype

// mapWords is how many words a map's descriptor has after its header.
const mapWords = 8
