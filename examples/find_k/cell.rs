//! What one cell of text holds.

const MISSING: [&str; 8] = ["", "na", "n/a", "null", "none", "?", "-", "."];

/// What a spreadsheet shows where a formula has no value.
const FAILED: [&str; 6] = ["#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    /// Starts like a number, but is none: `1,5`, `$3`, `12 kg`.
    Unclear,
    /// Words, or a date.
    Text,
}

impl Cell {
    pub fn new(text: &str, decimal_comma: bool) -> Self {
        if text.starts_with('−') {
            return Self::new(&text.replace('−', "-"), decimal_comma);
        }
        let is_text = |word: &&str| word.eq_ignore_ascii_case(text);
        let number = match decimal_comma {
            false => text.parse::<f64>().ok(),
            // The point would be a thousands separator, or a sign that the flag is wrong.
            true if text.contains('.') => None,
            true => text.replace(',', ".").parse().ok(),
        };
        match number {
            Some(number) if number.is_finite() => Self::Number(number),
            Some(_) => Self::Missing,
            None if MISSING.iter().chain(&FAILED).any(is_text) => Self::Missing,
            None => match text.chars().find(|c| c.is_alphanumeric()) {
                Some(first) if first.is_numeric() && !is_date(text) => Self::Unclear,
                _ => Self::Text,
            },
        }
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            _ => None,
        }
    }
}

/// Whether it starts like `2024-03-01`, `3/1/24`, `01.03.2024` or `1 Mar 2024`, or is a time.
fn is_date(text: &str) -> bool {
    let day = text.split([' ', 'T']).next().unwrap_or(text);
    let lengths = |text: &str, separator: char| Vec::from_iter(text.split(separator).map(str::len));
    let is_parted_by = |separator| matches!(lengths(day, separator)[..], [1..=4, 1..=3, 1..=4]);
    is_parted_by('-')
        || is_parted_by('/')
        || matches!(lengths(day, '.')[..], [1..=2, 1..=2, 2 | 4])
        || matches!(lengths(day, ':')[..], [1..=2, 2] | [1..=2, 2, _])
        || matches!(lengths(text, ' ')[..], [1..=2, 3..=9, 4])
}
