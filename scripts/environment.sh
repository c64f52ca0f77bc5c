# Sourced by the other scripts. `install [EXTRA...]` makes .venv and keeps it up to date.
root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
venv="$root/.venv"

pip_install() {
    local environment=$1
    shift
    [ -x "$environment/bin/pip" ] || "${PYTHON:-python3}" -m venv "$environment" >&2
    "$environment/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 </dev/null
}

install() {
    local wanted extra pinned=(--constraint "$root/constraints.txt")
    wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    for extra in "${@:-core}"; do
        [ "$(cat "$venv/installed-$extra" 2>/dev/null)" = "$wanted" ] && continue
        echo "Installing foveadent ($extra) into $venv. The first time takes some minutes." >&2
        case $extra in
            core) pip_install "$venv" "${pinned[@]}" --editable "$root" ;;
            monailabel) pip_install "$venv" "${pinned[@]}" --no-deps monailabel ;;
            # For the tests alone. It has its own VTK, ITK and numpy.
            slicer) pip_install "$venv/slicer" 'slicer-core==5.13.*' PySide6-Essentials pytest ;;
            *)
                pip_install "$venv" "${pinned[@]}" --no-warn-conflicts --editable "$root[$extra]"
                echo "$wanted" >"$venv/installed-core"
                ;;
        esac
        echo "$wanted" >"$venv/installed-$extra"
    done
}
