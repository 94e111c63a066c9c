# What scripts/build-windows and scripts/check-windows share.

need_packages() {
    dpkg-query --show --showformat '${db:Status-Status}\n' "$@" 2>&1 | grep -qvx installed || return 0
    if [ "$(id -u)" = 0 ]; then as_root=; else as_root=sudo; fi
    echo "Installing system packages: $*" >&2
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

# Puts uv, and a Python that can install from conda-forge, on the path.
need_tools() {
    tools=$PWD/build/windows/tools
    python3 -c 'import ensurepip' 2>/dev/null || need_packages python3-venv
    [ -x "$tools/bin/pip" ] || python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet --disable-pip-version-check py-rattler==0.30.0 uv==0.14.0
    export PATH="$tools/bin:$PATH"
}
