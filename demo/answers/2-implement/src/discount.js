export function discounted(cents, code) {
  return code === 'TENOFF' ? cents * 0.9 : cents;
}
