# Needs GNOME Calculator: artemis plugin enable cua-driver && artemis run examples/calculator.yaml
apps:
  # With settings of its own, in which it fetches no currency rates.
  calculator:
    - sh
    - -c
    - |
      export GSETTINGS_BACKEND=keyfile XDG_CONFIG_HOME="$(mktemp -d)"
      folder="$XDG_CONFIG_HOME/glib-2.0/settings"
      mkdir -p "$folder" &&
        printf '[org/gnome/calculator]\nrefresh-interval=0\n' > "$folder/keyfile" &&
        exec gnome-calculator
cases:
  - id: CALC-1
    title: Multiplies
    steps:
      - launch: calculator
      - click: {role: button, name: "7"}
      - click: {role: button, name: ×}
      - click: {role: button, name: "6"}
      - press: Enter
      - expect: {role: textbox, value: 42}
