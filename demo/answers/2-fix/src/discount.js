export function discounted(cents, code) {
  return code === 'TENOFF' ? Math.round(cents * 0.9) : cents;
}
