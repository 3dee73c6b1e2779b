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
	use_tools test 'jupyterlab==4.*' jupyterlab_widgets jupyterhub nbclient jupyter_console jupyter_kernel_test pexpect numpy 'ruff==0.16.*' 'mypy==1.20.*'
}

# use_class_tools names the folder of a teacher's tools in NABLA_TEST_CLASS. They stay
# off PATH, since they bring extensions that would change the JupyterLab of other tests.
use_class_tools() {
	NABLA_TEST_CLASS=$(use_tools class 'nbgrader==0.9.*' 'nbconvert==7.*' 'voila==0.5.*' 'papermill==2.*' pandoc && echo "${PATH%%:*}")
	export NABLA_TEST_CLASS
}

# use_fresh_kernel ROOT builds the kernel in ROOT, and has Jupyter find it until the script ends.
use_fresh_kernel() {
	kernel_prefix=$(mktemp -d)
	trap 'rm -rf "$kernel_prefix"' EXIT
	CGO_ENABLED=0 go run -C "$1" . install --prefix "$kernel_prefix" >/dev/null
	export JUPYTER_PATH="$kernel_prefix/share/jupyter"
}

# need_browser installs Chromium, unless it or Chrome is there.
need_browser() {
	local browser
	for browser in chromium chromium-browser google-chrome '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome'; do
		if command -v "$browser" >/dev/null; then return; fi
	done
	if ! command -v apt-get >/dev/null; then
		echo "The tests need a browser: install Chromium or Google Chrome." >&2
		return 1
	fi
	install_from_debian chromium
}

install_from_debian() {
	local sudo=
	echo "Installing $*." >&2
	[ "$(id -u)" = 0 ] || sudo=sudo
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "$@" >/dev/null
}

# use_gpu_libraries points the tests, and builds with the tag cu, at wgpu-native,
# NVRTC and their headers. These come from conda-forge, for Linux on amd64.
use_gpu_libraries() {
	local dir="${XDG_CACHE_HOME:-$HOME/.cache}/nabla/gpu" conda
	local packages=(wgpu-native=27 webgpu-headers cuda-version=12.9 cuda-nvrtc cuda-cudart-dev cuda-driver-dev)
	if [ "$(cat "$dir/.packages" 2>/dev/null)" != "${packages[*]}" ]; then
		if ! conda=$(command -v micromamba || command -v conda); then
			echo "The GPU libraries come from conda-forge: install micromamba or conda." >&2
			return 1
		fi
		echo "Installing into $dir: ${packages[*]}" >&2
		rm -rf "$dir"
		"$conda" create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "${packages[@]}" >&2
		echo "${packages[*]}" >"$dir/.packages"
	fi
	export NABLA_WGPU_LIB="$dir/lib/libwgpu_native.so" NABLA_NVRTC_LIB="$dir/lib/libnvrtc.so.12"
	export NABLA_TEST_WEBGPU="$dir/include" NABLA_TEST_CUDA="$dir/targets/x86_64-linux"
}

# need_software_gpu installs Mesa's lavapipe, and the compiler that the test driver for CUDA uses.
need_software_gpu() {
	if ! compgen -G '/usr/share/vulkan/icd.d/lvp_icd*' >/dev/null || ! command -v g++ >/dev/null; then
		install_from_debian mesa-vulkan-drivers libvulkan1 g++
	fi
}
