import { subtotal } from './cart.js';
import { discounted } from './discount.js';
import { euros } from './money.js';
import { taxOn } from './tax.js';

export function receipt({ items, code, country }) {
  const net = discounted(subtotal(items), code);
  const tax = taxOn(net, country);
  return [`Net ${euros(net)}`, `Tax ${euros(tax)}`, `Total ${euros(net + tax)}`];
}
