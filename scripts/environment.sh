# Sourced by the other scripts. `install [EXTRA...]` makes .venv and keeps it up to date.
root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
venv="$root/.venv"

install() {
    local wanted extra
    wanted=$(cat "$root/pyproject.toml" "$root/constraints.txt" | cksum)
    for extra in "${@:-core}"; do
        [ "$(cat "$venv/installed-$extra" 2>/dev/null)" = "$wanted" ] && continue
        echo "Installing foveadent ($extra) into $venv. The first time takes some minutes." >&2
        [ -x "$venv/bin/pip" ] || "${PYTHON:-python3}" -m venv "$venv" >&2
        local target="$root[$extra]"
        [ "$extra" = core ] && target=$root
        "$venv/bin/pip" install --quiet --constraint "$root/constraints.txt" --editable "$target" >&2 </dev/null
        echo "$wanted" | tee "$venv/installed-core" >"$venv/installed-$extra"
    done
}
