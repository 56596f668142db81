//! Which columns to cluster by.

use crate::Result;
use crate::options::Input;
use crate::table::{Column, Layout};

/// Last words of the names of columns whose numbers only tell rows apart.
const ID_WORDS: [&str; 12] = [
    "id", "uuid", "key", "code", "zip", "zipcode", "postcode", "plz", "phone", "sku", "rowid",
    "rownames",
];

/// Whole names of columns whose numbers are dates or categories.
const DATES: [&str; 6] = ["year", "month", "day", "date", "timestamp", "datetime"];
const CLASSES: [&str; 5] = ["class", "label", "target", "cluster", "category"];

/// What the user has said about a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It must be clustered by.
    Required,
    /// It is clustered by if it holds measurements.
    Auto,
    /// It is not clustered by, but its text may describe the clusters.
    Descriptive,
    Ignored,
}

/// Each of `all` with its role. Those of a `saved` model come first, in its order.
pub fn roles(all: &[Column], input: &Input, saved: Option<&Layout>) -> Result<Vec<(Column, Role)>> {
    let find_all = |names: &[String]| {
        names
            .iter()
            .map(|name| find(all, name))
            .collect::<Result<Vec<_>>>()
    };
    let ignored = find_all(&input.ignore)?;
    let (wanted, mut order) = match saved {
        Some(saved) => find_saved(all, saved).map(|found| (found.clone(), found))?,
        None => (
            [find_all(&input.columns)?, find_all(&input.include)?].concat(),
            Vec::new(),
        ),
    };
    let is_auto = saved.is_none() && input.columns.is_empty();
    let default = if is_auto {
        Role::Auto
    } else {
        Role::Descriptive
    };
    let mut roles = vec![default; all.len()];
    for index in wanted {
        roles[index] = Role::Required;
    }
    for index in ignored {
        roles[index] = Role::Ignored;
    }

    order.extend((0..all.len()).filter(|&index| saved.is_none() || roles[index] != Role::Required));
    Ok(order
        .into_iter()
        .map(|index| (all[index].clone(), roles[index]))
        .collect())
}

/// The columns called `name`, in another case if there are none in this one.
fn named(all: &[Column], name: &str) -> Vec<usize> {
    let those = |is_it: &dyn Fn(&str) -> bool| {
        Vec::from_iter(
            all.iter()
                .filter(|column| is_it(&column.name))
                .map(|column| column.index),
        )
    };
    let exact = those(&|other| other == name);
    if exact.is_empty() {
        those(&|other| other.to_lowercase() == name.to_lowercase())
    } else {
        exact
    }
}

fn listed(all: &[Column]) -> String {
    Vec::from_iter(all.iter().take(30).map(Column::to_string)).join(", ")
}

fn find(all: &[Column], wanted: &str) -> Result<usize> {
    match (
        &named(all, wanted.trim())[..],
        wanted.trim().parse::<usize>(),
    ) {
        (&[index], _) => Ok(index),
        (_, Ok(number)) if (1..=all.len()).contains(&number) => Ok(number - 1),
        ([], _) => Err(format!("there is no column {wanted:?} among {}", listed(all)).into()),
        _ => Err(format!("two columns are named {wanted:?}; give a number").into()),
    }
}

/// Finds the columns of a model by name, or by position where either side has no names.
fn find_saved(all: &[Column], saved: &Layout) -> Result<Vec<usize>> {
    let is_unnamed = |column: &Column| column.name.is_empty();
    if all.iter().all(is_unnamed) || saved.columns.iter().all(is_unnamed) {
        return match all.len() {
            width if width == saved.width => Ok(saved.columns.iter().map(|column| column.index).collect()),
            width if width == saved.columns.len() => Ok((0..width).collect()),
            width => Err(format!(
                "there are {width} columns, but the model was fitted on {} of {}, and there are no names to match them by",
                saved.columns.len(),
                saved.width
            )
            .into()),
        };
    }
    let find = |column: &Column| match named(all, &column.name)[..] {
        [index] => Ok(index),
        ref several if several.contains(&column.index) => Ok(column.index),
        _ => Err(format!(
            "the model needs one column {:?}, but there are {}",
            column.label(),
            listed(all)
        )
        .into()),
    };
    saved.columns.iter().map(find).collect()
}

/// Why a column of this name is not clustered by, if the name suggests an id, a date or a class.
pub fn exclusion_by_name(name: &str) -> Option<&'static str> {
    let lower = name.to_lowercase();
    let last_word = lower
        .rsplit(|c: char| !c.is_alphanumeric())
        .next()
        .unwrap_or("");
    // `CustomerID` is an id, and `humid` is not.
    let stem = name.strip_suffix("ID").or(name.strip_suffix("Id"));
    if ID_WORDS.contains(&last_word)
        || stem.is_some_and(|stem| stem.ends_with(char::is_lowercase))
        || ["index", "unnamed: 0"].contains(&lower.as_str())
    {
        Some("it is named like an id")
    } else if DATES.contains(&lower.as_str()) || last_word == "date" {
        Some("it is named like a date")
    } else {
        CLASSES
            .contains(&lower.as_str())
            .then_some("it is named like a category")
    }
}
