
// A typed value, read as markersift/tables reads a cell. Each reader gives null for a missing
// value, and NaN for text that it cannot read.

const keyOf = (text) => text.normalize("NFKC").toLowerCase().trim().replace(/\s+/g, " ").replaceAll("\u00b5", "\u03bc");
const WRITTEN_NUMBER = /^['*]?(?<limit>[<>]=?|[\u2264\u2265])? ?(?<sign>[-+\u2212\u2013])?(?<digits>[.,]?\d(?:[\d.,]|[ '\u2019](?=\d{3}))*)(?<exponent>e[-+]?\d{1,2})? ?(?<unit>[%\u00b0]\w?|\p{L}[^\d\s]*\d?)?$/u;

// "1,250" is refused, as its comma could be a decimal mark or separate thousands.
function digitsValue(digits) {
  const bare = digits.replace(/[ '\u2019]/g, "");
  if (/^[1-9]\d{0,2},\d{3}$/.test(bare)) return NaN;
  if (/^(\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d*)?$/.test(bare)) return Number(bare.replaceAll(",", ""));
  if (/^(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?$/.test(bare)) return Number(bare.replaceAll(".", "").replace(",", "."));
  return NaN;
}

// A value below a positive detection limit counts as half that limit.
function writtenNumber(key, { units = [], percent = true } = {}) {
  let plain = key.replace(/^(less than|below|under)/, "<").replace(/^((greater|more) than|above|over)/, ">");
  if (/^[<>]/.test(plain)) plain = plain.replace(/ ?\(?\b[lu]?lo[dq]\b[ =:]*\(?|(\)|\*| [hl])$/g, "");
  const { limit, sign, digits, exponent, unit } = WRITTEN_NUMBER.exec(plain)?.groups ?? {};
  if (!digits || (unit && units.length && !units.includes(unit)) || (unit === "%" && !percent)) return NaN;
  const value = digitsValue(digits) * (exponent ? Number(`1${exponent}`) : 1) * (sign && sign !== "+" ? -1 : 1);
  return /^[<\u2264]/.test(limit ?? "") && value > 0 ? value / 2 : value;
}

const NONE = /^(neg(ative|\.)?|nil|none|absent|normal|non.?reactive|nr|-|\(-\)|0)$/;

function titre(key, { below }) {
  if (NONE.test(key)) return below ?? NaN;
  const [, limit, dilution] = /^([<>\u2264\u2265]=?)? ?(?:1 ?[:/] ?)?(\d{1,9})$/.exec(key) ?? [];
  return Math.log2(Number(dilution) || NaN) + ({ "<": -1, ">": 1 }[limit] ?? 0);
}

function grade(key) {
  if (NONE.test(key)) return 0;
  if (/^(traces?|tr\.?|\u00b1|\+\/?-|\(\+\)|\(\u00b1\)|0\.5)$/.test(key)) return 0.5;
  const [, pluses, ...numbers] = /^(?:\(?(\+{1,5})\)?|\+?([0-5]) ?\+*|pos\w* \(?(\d)\+\)?)$/.exec(key) ?? [];
  return pluses?.length ?? Number(numbers.find(Boolean) ?? (["small", "moderate", "large"].indexOf(key) + 1 || NaN));
}

const SCALES = {
  number: { read: writtenNumber, write: (value) => Number(value.toPrecision(3)) },
  titre: { read: titre, write: (value) => `1:${Math.round(2 ** value)}` },
  grade: { read: grade, write: (value) => (value < 1 ? ["neg", "trace"][Math.round(2 * value)] : `${Math.round(value)}+`) },
};

// `words` are those for a missing value, and the families of those for one beyond an assay's range.
function readField(text, field, words) {
  const key = keyOf(text);
  if (!key || field.codes.includes(key)) return null;
  const value = SCALES[field.scale].read(key, field);
  if (!Number.isNaN(value)) {
    const isCode = field.scale === "number" && !/^\D*[<>\u2264\u2265a-z]/.test(key) && field.codes.some((code) => writtenNumber(code) === value);
    return isCode ? null : value;
  }
  if (words.missing.includes(key)) return null;
  const family = Object.keys(words.families).find((word) => new RegExp(`^(?:${words.families[word]})$`).test(key));
  return [key, family].map((word) => (Object.hasOwn(field.words, word) ? field.words[word] : null)).find(Number.isFinite) ?? NaN;
}
