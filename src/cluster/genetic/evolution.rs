//! Breeding and selection.

use std::ops::RangeInclusive;

use ndarray::Array2;

use super::quadtree::{Cell, Quadtree};
use crate::data::{Points, Rng};
use crate::error::Result;
use crate::init::stand_in;
use crate::kernel::{blocks, squared_distance};
use crate::lloyd::{Fit, Solver, Stop, centre, ward_cost};

/// Every child is fitted roughly, and finely only if it then comes within [`PROMISING`] of the best.
const ROUGH: Stop = Stop::new(20, 2e-3);
const FINE: Stop = Stop::new(100, 1e-6);
const PROMISING: f64 = 0.01;

/// Errors within this fraction of each other are taken for the same partition.
const SAME_ERROR: f64 = 1e-7;

/// A set of converged centres, each with its leaf of the tree.
#[derive(Debug)]
struct Individual {
    fit: Fit,
    leaves: Vec<usize>,
}

/// A centre that a child inherits, with the weight that its cluster had.
#[derive(Clone, Copy)]
struct Gene<'a> {
    centre: &'a [f64],
    weight: f64,
}

impl Individual {
    fn genes(&self, is_taken: impl Fn(&usize) -> bool) -> impl Iterator<Item = Gene<'_>> {
        let clusters = (0..self.fit.k()).filter(move |&cluster| is_taken(&self.leaves[cluster]));
        clusters.map(|cluster| Gene {
            centre: centre(&self.fit.centres, cluster),
            weight: self.fit.weights[cluster],
        })
    }
}

/// A population with a niche for each number of centres. Individuals compete only within their
/// niche, or the largest k would always win.
#[derive(Debug)]
pub(super) struct Evolution<'a> {
    points: &'a Points<'a>,
    tree: Quadtree,
    k: usize,
    sizes: RangeInclusive<usize>,
    population: usize,
    /// For each of `sizes`, distinct individuals, the best first.
    niches: Vec<Vec<Individual>>,
}

impl<'a> Evolution<'a> {
    /// A first generation from random cells. `points` has enough distinct rows for all `sizes`.
    pub(super) fn new(
        points: &'a Points<'a>,
        k: usize,
        sizes: RangeInclusive<usize>,
        population: usize,
        rng: &mut Rng,
    ) -> Result<Self> {
        // Drawn by weight, so that cells are where the weight is.
        let sample = stand_in(points, tree_rows(k), k, rng);
        let tree = Quadtree::new(sample.as_ref().unwrap_or(points));
        let niches = sizes.clone().map(|_| Vec::new()).collect();
        let mut evolution = Self {
            points,
            tree,
            k,
            sizes: sizes.clone(),
            population,
            niches,
        };
        let sizes = std::iter::repeat_n(k, population).chain(sizes).collect();
        evolution.add_generation(sizes, rng, |this, size, rng| {
            this.resize_and_fit(Vec::new(), size, rng)
        })?;
        Ok(evolution)
    }

    /// Breeds one generation. Returns whether the best error at k fell.
    pub(super) fn advance(&mut self, rng: &mut Rng) -> Result<bool> {
        let best = |this: &Self| this.niches[this.k - this.sizes.start()][0].fit.error();
        let before = best(self);
        let sizes = (0..2 * self.population)
            .map(|_| self.random_size(rng))
            .collect();
        self.add_generation(sizes, rng, Self::child)?;
        Ok(best(self) < before)
    }

    /// The best centres of each size, the smallest first.
    pub(super) fn into_best(self) -> Vec<Array2<f64>> {
        self.niches
            .into_iter()
            .map(|mut niche| niche.swap_remove(0).fit.centres)
            .collect()
    }

    fn add_generation(
        &mut self,
        sizes: Vec<usize>,
        rng: &mut Rng,
        make: impl Fn(&Self, usize, &mut Rng) -> Result<Individual> + Sync,
    ) -> Result<()> {
        let work = blocks::work(self.points.len(), self.points.dim(), self.k)
            .saturating_mul(32 * sizes.len());
        let jobs = sizes.into_iter().map(|size| (size, rng.fork()));
        for newcomer in blocks::map(jobs, work, |(size, mut rng)| make(self, size, &mut rng)) {
            self.admit(newcomer?);
        }
        Ok(())
    }

    fn admit(&mut self, newcomer: Individual) {
        let (size, error) = (newcomer.fit.k(), newcomer.fit.error());
        let room = if size == self.k {
            self.population
        } else {
            self.population.div_ceil(4)
        };
        let niche = &mut self.niches[size - self.sizes.start()];
        if niche
            .iter()
            .all(|other| (other.fit.error() - error).abs() > SAME_ERROR * error)
        {
            niche.insert(
                niche.partition_point(|other| other.fit.error() < error),
                newcomer,
            );
            niche.truncate(room);
        }
    }

    /// k half of the time, and otherwise any size.
    fn random_size(&self, rng: &mut Rng) -> usize {
        if rng.index(2) == 0 {
            self.k
        } else {
            self.sizes.start() + rng.index(self.niches.len())
        }
    }

    /// The better of two random individuals of one size.
    fn parent(&self, rng: &mut Rng) -> &Individual {
        let niche = &self.niches[self.random_size(rng) - self.sizes.start()];
        &niche[rng.index(niche.len()).min(rng.index(niche.len()))]
    }

    /// One parent's centres with those of a subtree swapped for another's, less a few to mutate.
    fn child(&self, size: usize, rng: &mut Rng) -> Result<Individual> {
        let (mother, father) = (self.parent(rng), self.parent(rng));
        let leaf = father.leaves[rng.index(father.leaves.len())];
        let subtree = self.tree.subtree_above(leaf, &father.leaves, rng);
        let mut genes: Vec<Gene<'_>> = mother.genes(|leaf| !subtree.contains(leaf)).collect();
        genes.extend(father.genes(|leaf| subtree.contains(leaf)));
        while !genes.is_empty() && rng.index(2) == 0 {
            genes.swap_remove(most_redundant(&genes, rng));
        }
        self.resize_and_fit(genes, size, rng)
    }

    /// Drops genes or adds random cells until there are `size`, and runs Lloyd's algorithm.
    fn resize_and_fit(
        &self,
        mut genes: Vec<Gene<'_>>,
        size: usize,
        rng: &mut Rng,
    ) -> Result<Individual> {
        let step = blocks::work(size, self.points.dim(), TOURNAMENT);
        while genes.len() > size {
            self.points.report_work(step)?;
            genes.swap_remove(most_redundant(&genes, rng));
        }
        let mut centres: Vec<&[f64]> = genes.iter().map(|gene| gene.centre).collect();
        while centres.len() < size {
            self.points.report_work(step)?;
            centres.push(self.worst_served_cell(&centres, rng));
        }
        let start = Array2::from_shape_fn((size, self.points.dim()), |(row, column)| {
            centres[row][column]
        });
        let mut solver = Solver::new(self.points);
        let mut fit = solver.run(start, ROUGH)?;
        let best = self.niches[size - self.sizes.start()].first();
        if best.is_none_or(|best| fit.error() < (1.0 + PROMISING) * best.fit.error()) {
            fit = solver.run(fit.centres, FINE)?;
        }
        let leaves = (0..size)
            .map(|cluster| self.tree.leaf_of(centre(&fit.centres, cluster)))
            .collect();
        Ok(Individual { fit, leaves })
    }

    /// Of a few random cells, the centroid whose rows `centres` serve worst.
    fn worst_served_cell(&self, centres: &[&[f64]], rng: &mut Rng) -> &[f64] {
        let first = self.tree.heavy_cell(rng);
        let others = (0..rng.index(TOURNAMENT)).map(|_| self.tree.any_cell(rng));
        let cost = |cell: &Cell| {
            let distances = centres
                .iter()
                .map(|centre| squared_distance(centre, &cell.centroid));
            cell.row_weight * distances.reduce(f64::min).unwrap_or(1.0)
        };
        &least_by(std::iter::once(first).chain(others), |cell| -cost(cell)).centroid
    }
}

/// The most rows that the tree is built from.
pub(super) fn tree_rows(k: usize) -> usize {
    (8 * k).max(4096)
}

/// The most contenders for a place in a mutation.
const TOURNAMENT: usize = 8;

/// Of a few random genes, the one that is cheapest to merge with another.
fn most_redundant(genes: &[Gene<'_>], rng: &mut Rng) -> usize {
    let cost = |index: usize| {
        let own = genes[index];
        let others = genes
            .iter()
            .enumerate()
            .filter(|&(other, _)| other != index);
        let merge =
            |other: &Gene<'_>| ward_cost((own.weight, own.centre), (other.weight, other.centre));
        others
            .map(|(_, other)| merge(other))
            .fold(f64::MAX, f64::min)
    };
    least_by(
        (0..=rng.index(TOURNAMENT)).map(|_| rng.index(genes.len())),
        cost,
    )
}

fn least_by<T: Copy>(contenders: impl Iterator<Item = T>, cost: impl Fn(T) -> f64) -> T {
    let costed = contenders.map(|contender| (cost(contender), contender));
    costed
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .expect("a tournament has a contender")
        .1
}
