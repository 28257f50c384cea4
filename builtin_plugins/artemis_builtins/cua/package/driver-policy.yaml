# The driver refuses every other tool: its scripts, clipboard, browser debugging and installers.
allow:
  tools:
    - list_windows
    - get_window_state
    - bring_to_front
    - click
    - drag
    - scroll
    - press_key
    - type_text
    - set_value
