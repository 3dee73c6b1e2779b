# What the other scripts share. Source it from the project's root.

# use_tools NAME PACKAGE... puts a Python environment with these packages first
# on PATH. It is made on first use, in the user's cache, and anew when the list changes.
use_tools() {
	local dir="${XDG_CACHE_HOME:-$HOME/.cache}/nabla/$1" conda
	shift
	if [ "$(cat "$dir/.packages" 2>/dev/null)" != "$*" ]; then
		echo "Installing into $dir: $*" >&2
		rm -rf "$dir"
		if conda=$(command -v micromamba || command -v conda); then
			"$conda" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge python=3.12 "$@" >&2
		else
			python3 -m venv "$dir"
			"$dir/bin/python" -m pip install --quiet "$@" >&2
		fi
		echo "$*" >"$dir/.packages"
	fi
	export PATH="$dir/bin:$PATH"
}

use_test_tools() {
	use_tools test 'jupyterlab==4.*' jupyterlab_widgets nbclient jupyter_console jupyter_kernel_test pexpect numpy 'ruff==0.16.*' 'mypy==1.20.*'
}

# need_browser installs Chromium, unless it or Chrome is there.
need_browser() {
	local browser sudo=
	for browser in chromium chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
		if command -v "$browser" >/dev/null; then return; fi
	done
	if ! command -v apt-get >/dev/null; then
		echo "The tests need a browser: install Chromium or Google Chrome." >&2
		return 1
	fi
	echo "Installing Chromium." >&2
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null
}
