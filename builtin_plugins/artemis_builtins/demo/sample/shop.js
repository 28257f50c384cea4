const basket = new Map();
let couponApplied = false;

const element = (id) => document.getElementById(id);
const money = (amount) => `¥${amount.toFixed(2)}`;
const sum = (amounts) => amounts.reduce((total, amount) => total + amount, 0);

function discount(lines) {
  // The bug that the demo finds: the quantity is left out, so only one tin of each tea is reduced.
  return couponApplied ? sum(lines.map((line) => line.price)) / 10 : 0;
}

function draw() {
  const lines = [...basket.values()];
  const subtotal = sum(lines.map((line) => line.price * line.quantity));
  element("lines").replaceChildren(
    ...lines.map((line) => {
      const item = document.createElement("li");
      item.textContent = `${line.name} × ${line.quantity} = ${money(line.price * line.quantity)}`;
      return item;
    }),
  );
  element("empty").hidden = lines.length > 0;
  element("discount").hidden = !couponApplied;
  element("discount").textContent = `优惠 Discount −${money(discount(lines))}`;
  element("total").textContent = `合计 Total ${money(subtotal - discount(lines))}`;
}

function notify(text, isProblem) {
  element("notice").textContent = text;
  element("notice").classList.toggle("problem", isProblem);
}

for (const tea of document.querySelectorAll("article")) {
  tea.querySelector("button").addEventListener("click", () => {
    const name = tea.querySelector("h2").textContent;
    const quantity = (basket.get(name)?.quantity ?? 0) + 1;
    basket.set(name, { name, quantity, price: Number(tea.dataset.price) });
    draw();
  });
}

element("coupon-form").addEventListener("submit", (event) => {
  event.preventDefault();
  couponApplied = element("coupon").value.trim().toUpperCase() === "TEA10";
  notify(
    couponApplied ? "已使用优惠码 Coupon applied" : "优惠码无效 Unknown coupon",
    !couponApplied,
  );
  draw();
});

element("order-form").addEventListener("submit", (event) => {
  event.preventDefault();
  const recipient = element("recipient").value.trim();
  if (basket.size === 0) {
    notify("购物篮是空的 The basket is empty", true);
  } else if (!recipient) {
    notify("请填写收件人 Enter a recipient", true);
  } else {
    notify(`谢谢，${recipient}！订单已提交 Order placed`, false);
    basket.clear();
    couponApplied = false;
    draw();
  }
});

draw();
