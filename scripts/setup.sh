# Sourced by the other scripts. It makes .venv with pinned dependencies and installs the system
# packages that are missing, saying what it does on standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

say() { printf '%s\n' "$*" >&2; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

# Each argument is a Debian package, optionally with the programs that make it unnecessary:
# `chromium:chromium,google-chrome`.
need_packages() {
    local wanted program programs missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        say "This is not Debian or Ubuntu. Please see to the equivalents of: ${*%%:*}"
        return
    fi
    for wanted in "$@"; do
        if [[ $wanted == *:* ]]; then
            IFS=, read -ra programs <<<"${wanted#*:}"
            for program in "${programs[@]}"; do
                command -v "$program" >/dev/null && continue 2
            done
        fi
        is_installed "${wanted%%:*}" || missing+=("${wanted%%:*}")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            say "Ask an administrator to run: apt-get install ${missing[*]}"
            exit 2
        fi
        as_root=(sudo)
    fi
    say "Installing system packages: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

find_python() {
    local python
    for python in ${PYTHON:-python3 python3.13 python3.12 python3.11}; do
        if "$python" -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
            echo "$python"
            return
        fi
    done
    return 1
}

# The argument names a file in requirements/.
need_environment() {
    local pins=$root/requirements/$1.txt stamp=$venv/installed-$1 python wanted
    wanted=$(cat "$pins" "$root/pyproject.toml" - <<<"$root" | cksum)
    [[ -f $stamp && $(<"$stamp") == "$wanted" ]] && return
    if [[ ! -x $venv/bin/pip ]]; then
        find_python >/dev/null || need_packages python3-venv
        find_python >/dev/null || need_packages python3.11-venv
        python=$(find_python) || { say "Python 3.11 or later is needed."; exit 2; }
        say "Making a Python environment in .venv"
        "$python" -m venv "$venv"
    fi
    say "Installing the Python packages in requirements/$1.txt"
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check -r "$pins" >&2
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --no-deps -e "$root" >&2
    echo "$wanted" >"$stamp"
}

need_desktop() {
    local browser=chromium
    grep -qs '^ID=ubuntu' /etc/os-release && browser=chromium-browser
    need_packages xvfb openbox dbus:dbus-daemon at-spi2-core libxi6 libxkbcommon0 fontconfig \
        fonts-noto-cjk imagemagick:import "$browser:chromium,chromium-browser,google-chrome,microsoft-edge"
}

need_development_tools() {
    need_desktop
    need_packages mousepad gnome-calculator xdotool x11-utils fonts-noto-color-emoji adb ffmpeg \
        libreoffice-writer libreoffice-calc poppler-utils openssl curl unzip git postgresql nginx-light:nginx \
        libatomic1 nodejs:node npm:npm
    need_environment development
    if ! cmp -s "$root/package-lock.json" "$root/node_modules/installed-from"; then
        say "Installing the JavaScript linter and test tools in node_modules"
        (cd "$root" && npm ci --silent --no-audit --no-fund >&2)
        cp "$root/package-lock.json" "$root/node_modules/installed-from"
    fi
    export PATH=$venv/bin:$root/node_modules/.bin:$PATH
}
