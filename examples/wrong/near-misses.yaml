# Each of these expects something slightly other than what was typed, so each must fail.
apps:
  editor: [mousepad, --disable-server]
settings:
  script.timeout: 1
cases:
  - id: WRONG-1
    title: 一个数字不同
    steps:
      - launch: editor
      - type: "007301199001011234"
      - expect: {role: textbox, value: "007301199001011284"}

  - id: WRONG-2
    title: 一个汉字和表情不同
    steps:
      - launch: editor
      - type: 已保存 🙂
      - expect: {text: 己保存 🙁}
