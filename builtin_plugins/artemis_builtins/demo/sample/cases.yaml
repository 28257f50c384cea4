# `artemis demo` runs these cases with the browser that it finds, in a throw-away profile.
apps:
  shop:
    - chromium
    - --app=file://${dir}/shop.html
    - --window-size=1000,660
    - --no-first-run
    - --no-default-browser-check
    - --disable-background-networking
    - --disable-component-update
    - --disable-sync
    - --disable-features=Translate
    - --disable-gpu
    - --disable-dev-shm-usage
    - --force-renderer-accessibility
    - --host-resolver-rules=MAP * ~NOTFOUND
    - --password-store=basic
    - --use-mock-keychain

settings:
  script.timeout: 30

cases:
  - id: SHOP-1
    title: 购物篮合计正确 The basket adds up
    original:
      preconditions: 购物篮为空。The basket is empty.
      steps: |
        1. 加入一罐龙井。Add a tin of Longjing.
        2. 加入一罐茉莉。Add a tin of Jasmine.
      expected: 合计 ¥113.00。The total is ¥113.00.
    steps:
      - &open
        name: 打开茶铺 Open the shop
        launch: shop
      - name: 加入龙井 Add Longjing
        click: {name: 加入 Add, within: {role: group, name: 龙井 Longjing}}
      - name: 加入茉莉 Add Jasmine
        click: {name: 加入 Add, within: {role: group, name: 茉莉 Jasmine}}
      - name: 合计为 ¥113.00 The total is right
        expect: {text: 合计 Total ¥113.00}

  - id: SHOP-2
    title: 用中文姓名下单 Order with a Chinese name
    original:
      preconditions: 购物篮里有一罐普洱。A tin of Pu-erh is in the basket.
      steps: |
        1. 不填收件人，点击下单。Order without a recipient.
        2. 填写“李小茗”后再次下单。Enter 李小茗 and order again.
      expected: 先提示填写收件人，再向李小茗致谢。A reminder first, then thanks by name.
    steps:
      - *open
      - &add-pu-erh
        name: 加入普洱 Add Pu-erh
        click: {name: 加入 Add, within: {role: group, name: 普洱 Pu-erh}}
      - name: 不填收件人就下单 Order without a recipient
        click: 下单 Order
      - name: 提示填写收件人 A reminder appears
        expect: {text: 请填写收件人}
      - name: 填写收件人 Enter the recipient
        type: {text: 李小茗, into: 收件人 Recipient}
      - name: 再次下单 Order again
        click: 下单 Order
      - name: 向收件人致谢 The shop says thank you
        expect: {text: 谢谢，李小茗！}

  # This case fails: the shop takes 10% off one tin of each tea, whatever the quantity.
  - id: SHOP-3
    title: 优惠码全单九折 The coupon takes 10% off the whole order
    original:
      preconditions: 购物篮里有两罐普洱，共 ¥240.00。Two tins of Pu-erh cost ¥240.00.
      steps: 输入优惠码 TEA10 并使用。Apply the coupon TEA10.
      expected: 合计 ¥216.00。The total is ¥216.00.
    steps:
      - *open
      - *add-pu-erh
      - <<: *add-pu-erh
        name: 再加一罐 Add another
      - name: 输入优惠码 Enter the coupon
        type: {text: TEA10, into: 优惠码 Coupon}
      - name: 使用优惠码 Apply it
        click: 使用 Apply
      - name: 优惠码已生效 The coupon is accepted
        expect: {text: 已使用优惠码}
      - name: 合计为 ¥216.00 The total is 10% lower
        expect: {text: 合计 Total ¥216.00}
        timeout: 2
