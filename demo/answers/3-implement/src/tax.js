const RATES = { DE: 0.19, PT: 0.23 };

export function taxOn(cents, country) {
  return Math.round(cents * RATES[country]);
}
