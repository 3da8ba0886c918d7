# shellcheck shell=sh
# The images have no jq, so entries read JSON with this function.

# field NAME prints the value of the first field of that name in its input, without white space.
field() {
    tr -d ' \t\n' | grep -oP "\"$1\":\\K"'("[^"]*"|[[{](?:(?1)|[:,])*+[]}]|[\w.+-]++)' | head -n 1 | grep . || echo absent
}
