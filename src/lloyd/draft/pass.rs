//! The assignment step of a draft.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, Axis, CowArray};

use super::MIN_CLUSTER_SIZE;
use super::members::Members;
use crate::data::Points;
use crate::data::statistics::stratified_indices;
use crate::error::Result;
use crate::kernel::{QuantisedRows, RowGroup, Rows, Sketch, blocks, squared_distance};
use crate::lloyd::{centre, flat};

/// Before a row has a cluster, it is compared with all centres if they are at most twice this many,
/// and otherwise with about this many, and then with those around the nearest.
const PIVOTS: usize = 256;

/// A mean of n rows is biased towards each of them, which in many columns keeps them from leaving.
/// Their squared distance from it is raised by this fraction over n, so that a row leaves roughly
/// when that alone would lower the error, as in Hartigan's method.
const HARTIGAN_PENALTY: f32 = 2.0;

/// The rows that check a draft, and the share that it may add to their error.
const PROBES: usize = 256;
const MAX_EXCESS: f64 = 0.03;

/// One set of centres, and the searches among them.
pub(super) struct Pass<'a> {
    points: &'a Points<'a>,
    bytes: &'a QuantisedRows,
    centres: &'a Array2<f64>,
    sketch: Sketch<'a>,
    probes: Vec<u32>,
}

impl<'a> Pass<'a> {
    pub(super) fn new(
        points: &'a Points<'a>,
        bytes: &'a QuantisedRows,
        centres: &'a Array2<f64>,
    ) -> Option<Self> {
        let probes = stratified_indices(points.len(), PROBES)
            .into_iter()
            .map(|row| row as u32);
        Some(Self {
            points,
            bytes,
            centres,
            sketch: Sketch::new(bytes, flat(centres))?,
            probes: probes.collect(),
        })
    }

    /// Gives each row a centre that is about its nearest. `None` if only a full search would.
    /// `last` has the clusters so far, and their means.
    pub(super) fn assign(&self, last: Option<(Members, Array2<f64>)>) -> Result<Option<Members>> {
        let k = self.centres.nrows();
        let best = self.nearest_of_every(1, &self.probes)?;
        let measure = |(&row, label)| (row as usize, self.error(row, label));
        let least = Vec::from_iter(self.probes.iter().zip(best).map(measure));
        if !self.bytes.resolves(least.iter().copied()) {
            return Ok(None);
        }
        let limit = (1.0 + MAX_EXCESS) * least.iter().map(|(_, error)| error).sum::<f64>();

        // Neighbourhoods start at about 2√k, and double until the probes' error is within the limit.
        let mut width = k.isqrt() + k.isqrt().min(48);
        let mut labels = match last {
            // A centre may have jumped far away, but its rows are still near their mean.
            Some((members, means)) => {
                self.nearest_around(&members, &means, width, HARTIGAN_PENALTY)?
            }
            None => self.nearest_afresh(width)?,
        };
        loop {
            let members = Members::new(&labels, k);
            let errors = self
                .probes
                .iter()
                .map(|&row| self.error(row, labels[row as usize]));
            if errors.sum::<f64>() <= limit {
                // Only the driver finds new places for centres that have no rows.
                let empty = members.spans.iter().filter(|span| span.is_empty()).count();
                return Ok((empty <= k / 64).then_some(members));
            }
            width *= 2;
            if 2 * width > k {
                return Ok(None);
            }
            labels = self.nearest_around(&members, self.centres, width, 0.0)?;
        }
    }

    fn error(&self, row: u32, label: u32) -> f64 {
        squared_distance(
            &self.points.rows().row(row as usize),
            centre(self.centres, label as usize),
        )
    }

    /// For each row, about its nearest centre, with no cluster to start from.
    fn nearest_afresh(&self, width: usize) -> Result<Vec<u32>> {
        let k = self.centres.nrows();
        let all = Vec::from_iter(0..self.points.len() as u32);
        if k <= 2 * PIVOTS {
            return self.nearest_of_every(1, &all);
        }
        let pivots = Members::new(&self.nearest_of_every(k / PIVOTS, &all)?, k);
        self.nearest_around(&pivots, self.centres, width, 0.0)
    }

    /// For each of `rows`, the nearest of every `step`th centre.
    fn nearest_of_every(&self, step: usize, rows: &[u32]) -> Result<Vec<u32>> {
        let centres = &Vec::from_iter((0..self.centres.nrows() as u32).step_by(step));
        let all = RowGroup {
            places: 0..rows.len(),
            centres,
            penalty: 0.0,
        };
        self.search(rows, &[all])
    }

    /// For each row, the nearest among its own centre and about `width` around its cluster's site.
    fn nearest_around(
        &self,
        members: &Members,
        sites: &Array2<f64>,
        width: usize,
        penalty: f32,
    ) -> Result<Vec<u32>> {
        let Members { rows, spans } = members;
        let (used, empty): (Vec<_>, Vec<_>) =
            (0..spans.len()).partition(|&label| !spans[label].is_empty());
        let sites = match empty.is_empty() {
            true => CowArray::from(sites.view()),
            false => sites.select(Axis(0), &used).into(),
        };
        let mut lists = self.neighbourhoods(&sites, self.centres, width)?;
        if !empty.is_empty() {
            // A centre far out is in no neighbourhood, and would never get a row.
            let hosts = self.neighbourhoods(&self.centres.select(Axis(0), &empty), &sites, 2)?;
            for (label, hosts) in empty.into_iter().zip(hosts) {
                for host in hosts {
                    lists[host as usize].push(label as u32);
                }
            }
        }
        let groups = used.into_iter().zip(&mut lists).map(|(own, list)| {
            list.retain(|&label| label as usize != own);
            list.insert(0, own as u32);
            RowGroup {
                places: spans[own].clone(),
                centres: list,
                penalty: penalty / spans[own].len().max(MIN_CLUSTER_SIZE) as f32,
            }
        });
        let mut labels = vec![0; rows.len()];
        for (&row, label) in rows.iter().zip(self.search(rows, &Vec::from_iter(groups))?) {
            labels[row as usize] = label;
        }
        Ok(labels)
    }

    /// For each of `sites` about `width` of the nearest `targets`, or none if bytes cannot tell.
    fn neighbourhoods(
        &self,
        sites: &ArrayRef2<f64>,
        targets: &ArrayRef2<f64>,
        width: usize,
    ) -> Result<Vec<Vec<u32>>> {
        let ((len, dim), k) = (sites.dim(), targets.nrows());
        let sites = QuantisedRows::new(&Rows::new(flat(sites), dim));
        let Some(sketch) = sites
            .as_ref()
            .and_then(|sites| Sketch::new(sites, flat(targets)))
        else {
            return Ok(vec![Vec::new(); len]);
        };
        self.in_blocks(len, k, |range| sketch.neighbourhoods(range, width))
    }

    /// [`Sketch::nearest_among`] for `groups` that cover `rows`.
    fn search(&self, rows: &[u32], groups: &[RowGroup<'_>]) -> Result<Vec<u32>> {
        self.in_blocks(
            rows.len(),
            groups[0].centres.len(),
            |Range { start, end }| {
                let first = groups.partition_point(|group| group.places.end <= start);
                let within = groups[first..]
                    .iter()
                    .take_while(|group| group.places.start < end);
                let cut = within.map(|group| RowGroup {
                    places: group.places.start.max(start)..group.places.end.min(end),
                    ..*group
                });
                self.sketch.nearest_among(rows, &Vec::from_iter(cut))
            },
        )
    }

    /// Joins what `job` gives for blocks of `len` rows, each compared with about `width` centres.
    fn in_blocks<T: Send>(
        &self,
        len: usize,
        width: usize,
        job: impl Fn(Range<usize>) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let work = |rows| blocks::work(rows, self.points.dim(), width);
        let block = (len / 16).next_multiple_of(32).clamp(64, 2048);
        let parts = blocks::map(blocks::ranges(len, block), work(len), |range| {
            self.points
                .report_work(work(range.len()))
                .map(|()| job(range))
        });
        let mut joined = Vec::with_capacity(len);
        for part in parts {
            joined.extend(part?);
        }
        Ok(joined)
    }
}
