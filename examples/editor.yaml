# Needs Mousepad: artemis plugin enable cua-driver && artemis run examples/editor.yaml
apps:
  editor: [mousepad, --disable-server]
cases:
  - id: EDIT-1
    title: 输入中文、表情和长数字
    steps:
      - launch: editor
      - type: 你好，世界 🙂 007301199001011234
      - expect: {role: textbox, value: 你好，世界 🙂 007301199001011234}
      - name: 标题显示有未保存的修改
        expect: {title: "*Untitled"}

  - id: EDIT-2
    title: Replaces text through a menu and a dialog
    steps:
      - launch: editor
      - set: {role: textbox, value: green tea}
      - click: Search
      - click: Find and Replace...
      - window: Replace
      - set: {role: textbox, index: 1, value: green}
      - set: {role: textbox, index: 2, value: jasmine}
      - click: {role: button, name: Replace}
      - click: {role: button, name: Close}
      - expect: {role: textbox, value: jasmine tea}
      - expect: {text: green, absent: true}
      - screenshot: replaced
