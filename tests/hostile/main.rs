//! Hostile but legal input through every public entry. Each case gives a valid result, or an error
//! that its input warrants.
//!
//! A case is made from its number alone. `KFIND_CASES=0..1000000` runs more than the default share,
//! and `KFIND_CASES=17..18` repeats case 17 and prints its input.

mod checks;
mod dice;
mod entries;
mod found;
mod input;
mod methods;
mod model;
#[path = "../support/mod.rs"]
mod support;

use std::ops::Range;

use rayon::prelude::*;

use dice::Dice;

const QUICK_SHARE: Range<u64> = 0..5000;

fn cases() -> Range<u64> {
    let Ok(range) = std::env::var("KFIND_CASES") else {
        return QUICK_SHARE;
    };
    let (first, end) = range.split_once("..").expect("KFIND_CASES is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_case_gives_a_valid_result_or_a_warranted_error() {
    let cases = cases();
    let threads = rayon::current_num_threads() as u64;
    (0..threads).into_par_iter().for_each(|thread| {
        let own = cases.clone().filter(|case| case % threads == thread);
        support::check_all(
            own,
            |case| format!("case {case}"),
            |&case| {
                let dice = &mut Dice::new(case, cases.end - cases.start == 1);
                if dice.one_in(2) {
                    entries::try_one::<f32>(dice);
                } else {
                    entries::try_one::<f64>(dice);
                }
            },
        );
    });
}
