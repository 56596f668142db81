//! Hostile but legal input through every public entry. Each case gives a valid result, the right
//! one where that is known, or an error that its input warrants.
//!
//! A case is made from its number alone. `KFIND_CASES=0..1000000` runs more than the default share,
//! and `KFIND_CASES=17..18` repeats case 17 and prints its input.

mod checks;
mod dice;
mod entries;
mod found;
mod input;
mod known;
mod methods;
mod model;

use std::ops::Range;

use crate::support::check_all;
use dice::Dice;

const QUICK_SHARE: Range<u64> = 0..5000;

fn cases() -> Range<u64> {
    let Ok(range) = std::env::var("KFIND_CASES") else {
        return QUICK_SHARE;
    };
    let (first, end) = range.split_once("..").expect("KFIND_CASES is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

fn try_case(case: u64, prints: bool) {
    let dice = &mut Dice::new(case, prints);
    if dice.one_in(2) {
        entries::try_one::<f32>(dice);
    } else {
        entries::try_one::<f64>(dice);
    }
}

#[test]
fn every_case_gives_a_valid_result_or_a_warranted_error() {
    let cases = cases();
    let prints = cases.end - cases.start == 1;
    // A pool of its own, so that the other tests do not wait for these cases.
    let pool = rayon::ThreadPoolBuilder::new().build().unwrap();
    pool.broadcast(|thread| {
        let own = cases.clone().skip(thread.index());
        check_all(
            own.step_by(thread.num_threads()),
            |case| format!("case {case}"),
            |&case| try_case(case, prints),
        );
    });
}
