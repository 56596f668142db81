//! What one cell of text holds.

const MISSING: [&str; 12] = [
    "", "na", "n/a", "n.a.", "<na>", "null", "\\n", "none", "?", ".", "-", "--",
];

/// What a spreadsheet shows where a formula has no value.
const FORMULA_ERRORS: [&str; 6] = ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"];

const CURRENCIES: [char; 10] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '¢'];

/// Thousands separators that go with either decimal mark.
const GROUP_SEPARATORS: [char; 6] = [' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell<'a> {
    Number(Number<'a>),
    Missing,
    /// Words, a date, a code.
    Text,
}

/// The decimal separator. The other character then groups thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    Point,
    Comma,
}

/// A number as it is written, which can be read under at least one [`DecimalMark`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Number<'a> {
    with_point: Option<f64>,
    with_comma: Option<f64>,
    /// A currency, `%`, a short word such as `kg`, or nothing.
    pub unit: &'a str,
}

impl<'a> Cell<'a> {
    /// `text` has no space around it.
    pub fn new(text: &'a str) -> Self {
        let is_text = |word: &&str| word.eq_ignore_ascii_case(text);
        match Number::new(text) {
            Some(number) if number.any_value().is_finite() => Self::Number(number),
            Some(_) => Self::Missing,
            None if MISSING.iter().chain(&FORMULA_ERRORS).any(is_text) => Self::Missing,
            // Accounts write a dash where there is no amount.
            None if ["-", "–", "—"].contains(&text.trim_matches(CURRENCIES).trim()) => {
                Self::Missing
            }
            None => Self::Text,
        }
    }

    pub fn number(self) -> Option<Number<'a>> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

impl<'a> Number<'a> {
    fn new(text: &'a str) -> Option<Self> {
        if let Ok(value) = text.parse() {
            return Some(Self {
                with_point: Some(value),
                with_comma: if text.contains('.') {
                    read(text, ',', '.')
                } else {
                    Some(value)
                },
                // Comparing the literal "", which points nowhere, is slow in glibc.
                unit: &text[..0],
            });
        }
        let bracketed = text
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'));
        let (sign, text) = bracketed.map_or_else(|| split_sign(text), |amount| (-1.0, amount));
        let (unit, digits) = split_unit(text.trim())?;
        let (inner_sign, digits) = split_sign(digits);
        let value = |mark, separator| Some(sign * inner_sign * read(digits, mark, separator)?);
        let (with_point, with_comma) = (value('.', ','), value(',', '.'));
        with_point.or(with_comma).map(|_| Self {
            with_point,
            with_comma,
            unit,
        })
    }

    pub fn value(self, mark: DecimalMark) -> Option<f64> {
        match mark {
            DecimalMark::Point => self.with_point,
            DecimalMark::Comma => self.with_comma,
        }
    }

    /// The value under whichever mark gives one.
    pub fn any_value(self) -> f64 {
        self.with_point.or(self.with_comma).unwrap_or(f64::NAN)
    }

    /// The one mark under which this is a number, as the point is for `39.1`.
    pub fn implied_mark(self) -> Option<DecimalMark> {
        match (self.with_point, self.with_comma) {
            (Some(_), None) => Some(DecimalMark::Point),
            (None, Some(_)) => Some(DecimalMark::Comma),
            _ => None,
        }
    }

    /// Whether each mark gives another number, as for `3,750`.
    pub fn is_ambiguous(self) -> bool {
        self.implied_mark().is_none() && self.with_point != self.with_comma
    }

    pub fn is_money(self) -> bool {
        !self.unit.is_empty() && self.unit.contains(CURRENCIES)
    }
}

fn split_sign(text: &str) -> (f64, &str) {
    match text.strip_prefix(['-', '−', '–']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    }
}

/// The unit before or after a number, and the rest. `None` if what stands there is no unit.
fn split_unit(text: &str) -> Option<(&str, &str)> {
    let end = text.rfind(|c: char| c.is_ascii_digit())? + 1;
    let start = text.find(|c: char| c.is_ascii_digit() || "+-−–.,".contains(c))?;
    let (before, after) = (text[..start].trim(), text[end..].trim());
    let is_unit = |c: char| c.is_alphabetic() || "%°/²³".contains(c) || CURRENCIES.contains(&c);
    let is_code = text[..start].ends_with(' ') && ["USD", "EUR", "GBP", "CHF"].contains(&before);
    let unit = match (before, after) {
        ("", unit) => unit,
        (unit, "") if unit.ends_with(CURRENCIES) || is_code => unit,
        _ => return None,
    };
    (unit.chars().count() <= 6 && unit.chars().all(is_unit)).then(|| (unit, &text[start..end]))
}

/// Reads digits with a decimal `mark`, whose whole part may be in groups of three.
fn read(text: &str, mark: char, separator: char) -> Option<f64> {
    let (whole, fraction) = text.split_once(mark).unwrap_or((text, ""));
    let parts = |c: char| c == separator || GROUP_SEPARATORS.contains(&c);
    if let Some((first, rest)) = whole.split_once(parts) {
        let first = split_sign(first).1;
        let are_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
        let mut groups = rest.rsplit(parts);
        // India groups by two above the thousands.
        let is_grouped = (1..=3).contains(&first.len())
            && !first.starts_with('0')
            && groups
                .next()
                .is_some_and(|last| last.len() == 3 && are_digits(last))
            && groups.all(|group| group.len() == 3 || (group.len() == 2 && separator == ','));
        if !is_grouped {
            return None;
        }
    }
    let mut digits = String::with_capacity(text.len() + 1);
    digits.extend(whole.chars().filter(|&c| !parts(c)));
    if !fraction.is_empty() {
        digits.extend([".", fraction]);
    }
    digits.parse().ok()
}
