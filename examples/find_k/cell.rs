//! What one cell of text holds.

const MISSING: [&str; 9] = ["", "na", "n/a", "#n/a", "null", "none", "?", "-", "."];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cell {
    Number(f64),
    Missing,
    /// Starts like a number, but is none: `1,5`, `$3`, `12 kg`, a date.
    Unclear,
    Text,
}

impl Cell {
    pub fn new(text: &str, decimal_comma: bool) -> Self {
        let number = match decimal_comma {
            false => text.parse::<f64>().ok(),
            // The point would be a thousands separator, or a sign that the flag is wrong.
            true if text.contains('.') => None,
            true => text.replace(',', ".").parse().ok(),
        };
        match number {
            Some(number) if number.is_finite() => Self::Number(number),
            Some(_) => Self::Missing,
            None if MISSING.iter().any(|word| word.eq_ignore_ascii_case(text)) => Self::Missing,
            None => match text.chars().find(|c| c.is_alphanumeric()) {
                Some(first) if first.is_numeric() => Self::Unclear,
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
