//! Every plug-in type, alone, paired and wrapped, behind one call.

use std::ops::{ControlFlow, RangeInclusive};

use kfind::Result;
use kfind::metrics::{CalinskiHarabasz, DaviesBouldin, Silhouette, adjusted_rand};
use kfind::ndarray::{Array2, ArrayRef1, ArrayRef2, Axis, array, aview1, s};
use kfind::prelude::*;
use kfind::synth::Blobs;

use crate::support::{assert_consistent, assert_supported, check_all};

/// Boxes each expression, beside its own text as a name.
macro_rules! named {
    ($($item:expr),* $(,)?) => { vec![$((stringify!($item).to_owned(), Box::new($item) as _)),*] };
}

type Named<T> = Vec<(String, Box<T>)>;

pub fn initializers<F: Float>() -> Named<dyn Initializer<F>> {
    named![
        KMeansPlusPlus::new(),
        RandomPartition::new(),
        Forgy::new(),
        MacQueen::new(),
        Kaufman::new(),
        FurthestFirst::new(),
        SubsetFurthestFirst::new(),
        GreedyTrials::new(),
    ]
}

fn plain_clusterers<F: Float>() -> Named<dyn Clusterer<F>> {
    named![
        Lloyd::new().restarts(3),
        KMeans::new(),
        MiniBatch::new().restarts(3),
        Genetic::new().population(4).patience(2),
        Exact1d::new(),
        Balanced::new().sizes(1..).tolerance(0.0),
    ]
}

/// Those that put equal sizes before nearness, which is of no use to an estimator.
fn equal_clusterers<F: Float>() -> Named<dyn Clusterer<F>> {
    named![Balanced::new().seed(1)]
}

/// The clusterers that take an initializer, each with its own from `init`.
pub fn started_by<F: Float, I: Initializer<F> + 'static>(
    init: impl Fn() -> I,
) -> Named<dyn Clusterer<F>> {
    named![
        Lloyd::new().init(init()),
        KMeans::new().init(init()),
        MiniBatch::new().init(init())
    ]
}

fn plain_estimators<F: Float>(range: &RangeInclusive<usize>) -> Named<dyn KEstimator<F>> {
    macro_rules! ranged {
        ($($item:expr),* $(,)?) => {
            vec![$((stringify!($item).to_owned(), Box::new($item.k_range(range.clone())) as _)),*]
        };
    }
    ranged![
        PenalizedK::new(),
        PenalizedK::new().penalty(Penalty::Additive),
        PenalizedK::new().penalty(Penalty::Multiplicative),
        PenalizedK::new().penalty(Penalty::Combined),
        GMeans::new(),
        GMeans::as_published(),
        SdIterative::new(),
        SdIterative::as_published(),
        SdRecursive::new(),
        SdRecursive::as_published(),
        ByIndex::new(Silhouette::exact()),
        ByIndex::new(Silhouette::sampled(100)),
        ByIndex::new(CalinskiHarabasz),
        ByIndex::new(DaviesBouldin),
        GapStatistic::new().references(5),
        GapStatistic::as_published().references(5),
    ]
}

/// The estimators that take a clusterer, each with its own from `clusterer`.
pub fn fitted_by<F: Float, C: Clusterer<F> + 'static>(
    clusterer: impl Fn() -> C,
    range: &RangeInclusive<usize>,
) -> Named<dyn KEstimator<F>> {
    let penalized = || PenalizedK::new().k_range(range.clone());
    let gmeans = GMeans::new().k_range(range.clone());
    named![
        penalized().clusterer(clusterer()),
        penalized()
            .penalty(Penalty::Combined)
            .clusterer(clusterer()),
        gmeans.clusterer(clusterer()),
    ]
}

/// Each of `$methods` in each wrapper.
macro_rules! wrapped {
    ($methods:expr) => {{
        let goes_on = |_| ControlFlow::Continue(());
        let mut all: Vec<(String, _)> = Vec::new();
        for (((name, a), (_, b)), (_, c)) in $methods.into_iter().zip($methods).zip($methods) {
            all.push((
                format!("Standardized({name})"),
                Box::new(Standardized::new(a)) as _,
            ));
            all.push((format!("Cosine({name})"), Box::new(Cosine::new(b)) as _));
            all.push((
                format!("Observed({name})"),
                Box::new(Observed::new(c, goes_on)) as _,
            ));
        }
        all
    }};
}

/// Each method that `$pair` makes from each of `$parts`.
macro_rules! paired {
    ($parts:expr, $pair:expr) => {
        $parts
            .into_iter()
            .enumerate()
            .flat_map(|(index, (part, _))| {
                let pairs = $pair(&|| $parts.swap_remove(index).1).into_iter();
                pairs
                    .map(move |(name, method): (String, _)| (format!("{name} with {part}"), method))
            })
    };
}

pub enum Call<F> {
    Fit(Box<dyn Clusterer<F>>),
    Estimate(Box<dyn KEstimator<F>>),
}

/// A clusterer or an estimator.
pub struct Method<F> {
    pub name: String,
    pub call: Call<F>,
}

/// Every clusterer: alone, from every initializer, and in every wrapper.
pub fn clusterers<F: Float>() -> Vec<Method<F>> {
    let mut all = plain_clusterers();
    all.extend(equal_clusterers());
    all.extend(paired!(initializers::<F>(), started_by));
    let wrapped: Named<dyn Clusterer<F>> = wrapped!(plain_clusterers::<F>());
    let wrapped_equal: Named<dyn Clusterer<F>> = wrapped!(equal_clusterers::<F>());
    all.into_iter()
        .chain(wrapped)
        .chain(wrapped_equal)
        .map(Method::fitting)
        .collect()
}

/// Every estimator: alone, on every clusterer, and in every wrapper.
pub fn estimators<F: Float>(range: RangeInclusive<usize>) -> Vec<Method<F>> {
    let mut all = plain_estimators(&range);
    all.extend(paired!(plain_clusterers::<F>(), |part| fitted_by(
        part, &range
    )));
    let wrapped: Named<dyn KEstimator<F>> = wrapped!(plain_estimators::<F>(&range));
    all.into_iter()
        .chain(wrapped)
        .map(Method::estimating)
        .collect()
}

pub fn methods<F: Float>() -> Vec<Method<F>> {
    clusterers().into_iter().chain(estimators(1..=6)).collect()
}

/// Runs `check` on those of `methods` that are `included`.
pub fn check<F: Float>(
    methods: Vec<Method<F>>,
    included: impl Fn(&Method<F>) -> bool,
    check: impl Fn(&Method<F>),
) {
    let methods: Vec<_> = methods.into_iter().filter(included).collect();
    assert!(!methods.is_empty());
    check_all(methods, |method| method.name.clone(), check);
}

pub fn all<F>(_: &Method<F>) -> bool {
    true
}

impl<F: Float> Method<F> {
    pub fn fitting((name, clusterer): (String, Box<dyn Clusterer<F>>)) -> Self {
        Self {
            name,
            call: Call::Fit(clusterer),
        }
    }

    pub fn estimating((name, estimator): (String, Box<dyn KEstimator<F>>)) -> Self {
        Self {
            name,
            call: Call::Estimate(estimator),
        }
    }

    /// A clustering that has been checked for consistency. An estimator is not told `k`.
    pub fn try_run(
        &self,
        data: &ArrayRef2<F>,
        weights: Option<&ArrayRef1<F>>,
        k: usize,
    ) -> Result<Clustering<F>> {
        let model = match (&self.call, weights) {
            (Call::Fit(clusterer), None) => clusterer.fit(data, k)?,
            (Call::Fit(clusterer), Some(weights)) => clusterer.fit_weighted(data, weights, k)?,
            (Call::Estimate(_), _) => self.try_estimate(data, weights)?.into_clustering(),
        };
        assert_consistent(&model, data, weights, self.is("Balanced"));
        Ok(model)
    }

    pub fn run(&self, data: &ArrayRef2<F>, k: usize) -> Clustering<F> {
        self.try_run(data, None, k).unwrap()
    }

    pub fn run_weighted(
        &self,
        data: &ArrayRef2<F>,
        weights: &ArrayRef1<F>,
        k: usize,
    ) -> Clustering<F> {
        self.try_run(data, Some(weights), k).unwrap()
    }

    pub fn try_estimate(
        &self,
        data: &ArrayRef2<F>,
        weights: Option<&ArrayRef1<F>>,
    ) -> Result<Estimate<F>> {
        let Call::Estimate(estimator) = &self.call else {
            panic!("{} is no estimator", self.name);
        };
        match weights {
            None => estimator.estimate(data),
            Some(weights) => estimator.estimate_weighted(data, weights),
        }
        .inspect(assert_supported)
    }

    pub fn is(&self, part: &str) -> bool {
        self.name.contains(part)
    }

    pub fn is_plain(&self) -> bool {
        !(self.is(" with ") || self.is("Observed") || self.is("Standardized") || self.is("Cosine"))
    }

    /// Whether distances are those between the rows as they are given.
    pub fn is_euclidean(&self) -> bool {
        !(self.is("Standardized") || self.is("Cosine"))
    }

    /// Whether a row may have to leave its nearest centre.
    pub fn evens_sizes(&self) -> bool {
        self.is("Balanced") && !self.is("sizes(1..)")
    }

    pub fn takes_one_column(&self) -> bool {
        self.is("Exact1d") || (self.is("Sd") && self.is("as_published"))
    }

    /// A single column has only two directions, which is too few for most cases.
    pub fn has_room(&self) -> bool {
        !(self.takes_one_column() && self.is("Cosine"))
    }

    /// The published rules keep their documented faults.
    pub fn is_mended(&self) -> bool {
        !(self.is("as_published") || self.is("Penalty::"))
    }

    /// `data`, or its first column for a method that takes no more.
    pub fn fitted(&self, data: &Array2<f64>) -> Array2<F> {
        let columns = if self.takes_one_column() {
            1
        } else {
            data.ncols()
        };
        data.slice(s![.., ..columns]).mapv(F::nearest)
    }
}

/// Three clusters of `size` rows that are far apart in each column, and in direction too.
pub fn clear_data(size: usize) -> Array2<f64> {
    let centres = array![[40.0, 0.0, 10.0], [0.0, 45.0, 50.0], [-45.0, -40.0, 90.0]];
    Blobs::gaussians(3, 3)
        .size(size)
        .centroids(centres)
        .generate()
        .unwrap()
        .points
}

pub fn column(values: &[f64]) -> Array2<f64> {
    aview1(values).insert_axis(Axis(1)).to_owned()
}

pub fn assert_same_partition<F: Float, G: Float>(a: &Clustering<F>, b: &Clustering<G>) {
    assert_eq!(
        (a.k(), adjusted_rand(a.labels(), b.labels()).unwrap()),
        (b.k(), 1.0)
    );
}
