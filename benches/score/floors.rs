//! The least that a run must reach.

use clap::Args;

use crate::outcome::Outcome;
use crate::tally::Tally;

#[derive(Args)]
pub struct Floors {
    /// Fails if fewer cases of any folder are right.
    #[arg(long, requires = "dirs", default_value_t = 0)]
    min_correct: usize,
    /// Fails if a lower share of any family is right.
    #[arg(long, requires = "dirs", default_value_t = 0.0)]
    min_family_rate: f64,
    /// Fails if the mean adjusted Rand index of any folder is lower.
    #[arg(long, requires = "dirs", default_value_t = -1.0)]
    min_rand: f64,
    /// Fails unless these cases are run and right.
    #[arg(long, requires = "dirs", value_delimiter = ',')]
    require: Vec<String>,
}

impl Floors {
    /// The ways in which the outcomes of one folder fall short.
    pub fn missed(&self, outcomes: &[Outcome]) -> Vec<String> {
        let (all, mut missed) = (Tally::of(outcomes), Vec::new());
        if all.right() < self.min_correct {
            missed.push(format!(
                "{} cases are right, not {}",
                all.right(),
                self.min_correct
            ));
        }
        if all.rand() < self.min_rand {
            missed.push(format!(
                "the mean adjusted Rand index is below {}",
                self.min_rand
            ));
        }
        for (family, tally) in all.families() {
            if tally.rate() < self.min_family_rate {
                missed.push(format!(
                    "the family {family} is below {}",
                    self.min_family_rate
                ));
            }
        }
        missed
    }

    /// A line for each required case that no folder holds, or that is wrong in any.
    pub fn missed_cases(&self, outcomes: &[Outcome]) -> Vec<String> {
        let by_name = Tally::of(outcomes).split_by(|outcome| &outcome.case.name);
        let is_missed = |name: &&String| by_name.get(name).is_none_or(|runs| runs.rate() < 1.0);
        let missed = self.require.iter().filter(is_missed);
        missed
            .map(|name| format!("{name} is wrong or was not run"))
            .collect()
    }
}
