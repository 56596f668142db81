//! Every plug-in type with hostile options, and plug-ins that misbehave.

use std::ops::{ControlFlow, RangeInclusive};

use kfind::metrics::{CalinskiHarabasz, DaviesBouldin, Silhouette, ValidityIndex};
use kfind::ndarray::Array2;
use kfind::prelude::*;
use kfind::{Result, Rng};

use crate::hostile::dice::Dice;
use crate::hostile::input::table;

/// Chooses methods, and remembers what they do to the data.
pub struct Chooser<'a> {
    pub dice: &'a mut Dice,
    pub columns: usize,
    /// Whether a wrapper maps the rows, which may make some of them equal.
    pub is_mapped: bool,
    /// Whether an estimator was given a clusterer.
    pub is_paired: bool,
    /// Whether start centres were given, which may lie any distance away.
    pub is_given: bool,
}

/// Notes the method and boxes it.
macro_rules! chosen {
    ($chooser:ident, $method:expr) => {{
        let method = $method;
        Box::new($chooser.dice.noted(method))
    }};
}

/// Sets the options that `Lloyd`, `KMeans`, `MiniBatch` and `Balanced` share.
macro_rules! iterating {
    ($chooser:ident, $method:expr, $k:expr, $most:expr) => {{
        let method = $method;
        let dice = &mut *$chooser.dice;
        let method = method
            .seed(dice.seed())
            .max_iter(dice.pick(&[0, 1, 3, $most, $most]))
            .tolerance(dice.amount(&[0.0, 0.0, 1e-6, 5e-324, 1.0, f64::MAX]))
            .restarts(dice.option(&[1, 1, 2], &[0, usize::MAX]));
        Box::new(dice.noted(method).init($chooser.initializer($k)))
    }};
}

/// Now and then puts the method in a wrapper, or in several.
macro_rules! wrap {
    ($chooser:ident, $method:ident) => {
        while $chooser.dice.one_in(4) {
            let wrapper = $chooser.dice.pick(&["Standardized", "Cosine", "Observed"]);
            let flow = $chooser
                .dice
                .option(&[ControlFlow::Continue(())], &[ControlFlow::Break(())]);
            $chooser.is_mapped |= wrapper != "Observed";
            $method = match $chooser.dice.noted(wrapper) {
                "Standardized" => Box::new(Standardized::new($method)),
                "Cosine" => Box::new(Cosine::new($method)),
                _ => Box::new(Observed::new($method, move |_| flow)),
            };
        }
    };
}

impl<'a> Chooser<'a> {
    pub fn new(dice: &'a mut Dice, columns: usize) -> Self {
        Self {
            dice,
            columns,
            is_mapped: false,
            is_paired: false,
            is_given: false,
        }
    }

    /// `k`, if it is known, allows for given centres.
    pub fn initializer<F: Float>(&mut self, k: Option<usize>) -> Box<dyn Initializer<F>> {
        if self.dice.spoils() {
            return chosen!(self, self.rogue(k));
        }
        let dice = &mut *self.dice;
        match (dice.below(10), k) {
            (0, _) => chosen!(self, RandomPartition::new()),
            (1, _) => chosen!(self, Forgy::new()),
            (2, _) => chosen!(self, MacQueen::new()),
            (3, _) => chosen!(self, Kaufman::new()),
            (4, _) => chosen!(self, FurthestFirst::new()),
            (5, _) => chosen!(
                self,
                SubsetFurthestFirst::new().factor(dice.amount(&[2.0, 5e-324, f64::MAX]))
            ),
            (6, _) => chosen!(
                self,
                GreedyTrials::new()
                    .trials(dice.option(&[1, 3], &[0, usize::MAX]))
                    .max_iter(dice.pick(&[0, 2, usize::MAX]))
                    .min_distance(dice.amount(&[0.0, 2.5, f64::MAX]))
                    .min_score(dice.option(&[0.0, f64::INFINITY, f64::NEG_INFINITY], &[f64::NAN]))
            ),
            (7 | 8, Some(k @ ..100)) => {
                self.is_given = true;
                chosen!(self, Given::new(table(dice, k, self.columns)))
            }
            _ => chosen!(self, KMeansPlusPlus::new()),
        }
    }

    pub fn genetic(&mut self) -> Genetic {
        let dice = &mut *self.dice;
        let genetic = Genetic::new()
            .seed(dice.seed())
            .population(dice.option(&[1, 2, 4], &[0, usize::MAX]))
            .generations(dice.pick(&[0, 2, usize::MAX]))
            .patience(dice.option(&[1, 2], &[0, usize::MAX]))
            .nearby(dice.pick(&[0, 1, 2]));
        dice.noted(genetic)
    }

    fn balanced(&mut self) -> Balanced {
        let dice = &mut *self.dice;
        dice.has_own_labels = true;
        if dice.one_in(2) {
            return Balanced::new();
        }
        let least = dice.pick(&[0, 0, 1, 2, 5, usize::MAX]);
        Balanced::new().sizes(least..=dice.pick(&[0, 2, 10, 100, usize::MAX, usize::MAX]))
    }

    pub fn clusterer<F: Float>(&mut self, k: Option<usize>) -> Box<dyn Clusterer<F>> {
        let clusterer: Box<dyn Clusterer<F>> = match self.dice.below(9) {
            _ if self.dice.spoils() => chosen!(self, self.rogue(k)),
            0 | 1 if self.takes_one_column() => chosen!(self, Exact1d::new()),
            2 => Box::new(self.genetic()),
            3 => {
                let size = self.dice.option(&[1, 7, 4096, usize::MAX], &[0]);
                iterating!(self, MiniBatch::new().batch_size(size), k, 16)
            }
            8 => iterating!(self, self.balanced(), k, usize::MAX),
            4 | 5 => iterating!(self, KMeans::new(), k, usize::MAX),
            _ => iterating!(self, Lloyd::new(), k, usize::MAX),
        };
        self.perhaps_wrapped(clusterer)
    }

    pub fn perhaps_wrapped<F: Float>(
        &mut self,
        mut clusterer: Box<dyn Clusterer<F>>,
    ) -> Box<dyn Clusterer<F>> {
        wrap!(self, clusterer);
        clusterer
    }

    pub fn index<F: Float>(&mut self) -> Box<dyn ValidityIndex<F>> {
        match self.dice.below(4) {
            0 => chosen!(self, CalinskiHarabasz),
            1 => chosen!(self, DaviesBouldin),
            2 => chosen!(
                self,
                Silhouette::sampled(self.dice.option(&[100, usize::MAX], &[0, 1, 2, 3]))
            ),
            _ => chosen!(self, Silhouette::exact()),
        }
    }

    pub fn estimator<F: Float>(&mut self, range: RangeInclusive<usize>) -> Box<dyn KEstimator<F>> {
        let (seed, is_published) = (self.dice.seed(), self.dice.one_in(3));
        let min_size = self.dice.option(&[1, 2, 10, 10, usize::MAX], &[0]);
        macro_rules! either {
            ($name:ident, $is_published:expr) => {
                if $is_published {
                    $name::as_published()
                } else {
                    $name::new()
                }
                .seed(seed)
                .k_range(range)
            };
        }
        macro_rules! perhaps_paired {
            ($estimator:expr) => {{
                let estimator = $estimator;
                let estimator = self.dice.noted(estimator);
                self.is_paired = self.dice.one_in(4);
                if self.is_paired {
                    Box::new(estimator.clusterer(self.clusterer(None)))
                } else {
                    Box::new(estimator)
                }
            }};
        }
        let mut estimator: Box<dyn KEstimator<F>> = match self.dice.below(11) {
            0 | 1 => perhaps_paired!(
                either!(GMeans, is_published)
                    .significance(self.dice.amount(&[1e-4, 1e-4, 5e-324, 0.999]))
            ),
            2 => chosen!(
                self,
                either!(SdIterative, is_published && self.takes_one_column()).min_size(min_size)
            ),
            3 => chosen!(
                self,
                either!(SdRecursive, is_published && self.takes_one_column())
                    .min_size(min_size)
                    .tolerance(self.dice.amount(&[0.0, 0.0, 1e-3, f64::MAX]))
            ),
            4 => chosen!(
                self,
                either!(GapStatistic, is_published)
                    .references(self.dice.option(&[2, 3], &[0, 1, usize::MAX]))
            ),
            5 => Box::new(ByIndex::new(self.index()).seed(seed).k_range(range)),
            choice => {
                let published = self.dice.pick(&[
                    Penalty::Additive,
                    Penalty::Multiplicative,
                    Penalty::Combined,
                ]);
                let penalty = if choice == 6 {
                    published
                } else {
                    Penalty::Adaptive
                };
                perhaps_paired!(PenalizedK::new().penalty(penalty).seed(seed).k_range(range))
            }
        };
        if self.dice.spoils() {
            estimator = chosen!(self, self.rogue(None));
        }
        wrap!(self, estimator);
        estimator
    }

    fn takes_one_column(&mut self) -> bool {
        self.columns == 1 || self.dice.spoils()
    }

    fn rogue<F: Float>(&mut self, k: Option<usize>) -> Rogue<F> {
        let dice = &mut *self.dice;
        let rows = dice.pick(&[0, 1, 2, k.unwrap_or(3).min(9)]);
        let columns = dice.pick(&[0, self.columns, self.columns, self.columns + 1]);
        let mut centres = table(dice, rows, columns);
        if dice.one_in(3) {
            centres.fill(F::nan());
        }
        Rogue {
            centres,
            uses_other_data: dice.one_in(3),
            score: dice.pick(&[0.0, f64::NAN, f64::INFINITY]),
        }
    }
}

/// A plug-in that gives the same answer whatever it is asked.
#[derive(Debug)]
struct Rogue<F> {
    centres: Array2<F>,
    uses_other_data: bool,
    score: f64,
}

impl<F: Float> Initializer<F> for Rogue<F> {
    fn initialize(&self, _: &Dataset<F>, _: usize, _: &mut Rng) -> Result<Array2<F>> {
        Ok(self.centres.clone())
    }
}

impl<F: Float> Clusterer<F> for Rogue<F> {
    fn cluster(&self, data: &Dataset<F>, _: usize) -> Result<Clustering<F>> {
        if self.uses_other_data {
            let other = Array2::ones((data.nrows() + 1, data.ncols()));
            return Lloyd::new().fit(&other, 1);
        }
        Clustering::new(data, self.centres.clone())
    }
}

impl<F: Float> KEstimator<F> for Rogue<F> {
    fn search(&self, data: &Dataset<F>) -> Result<Estimate<F>> {
        let model = self.cluster(data, 1)?;
        let (k, inertia) = (model.k(), model.inertia());
        Estimate::new(
            model,
            vec![k],
            vec![CurvePoint::new(k, inertia, self.score)],
            false,
        )
    }
}
