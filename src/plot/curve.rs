//! Pictures of the evidence against k.

use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::axis::Axis;
use super::canvas::{Area, Chart, DrawResult, INK, chart, font};
use crate::estimate::{CurvePoint, Trace};

const LINE: RGBColor = RGBColor(31, 104, 172);
const ANSWER: RGBColor = RGBColor(204, 51, 17);
const CANDIDATE: RGBColor = RGBColor(221, 143, 0);

/// `candidates` starts with the answer.
pub(super) fn evidence(
    area: &Area<'_>,
    curve: &[CurvePoint],
    candidates: &[usize],
    score_name: &str,
    trace: Option<&Trace>,
) -> DrawResult {
    // The curve gives an overruled level no credit. The picture shows what it scored, as a cross.
    let is_shown = |k: usize| k != candidates[0] && curve.iter().any(|point| point.k == k);
    let overruled: Vec<(usize, f64)> = (trace.into_iter().flat_map(Trace::overruled))
        .filter(|level| is_shown(level.k))
        .map(|level| (level.k, -level.score))
        .collect();
    let not_overruled = (curve.iter()).filter(|point| overruled.iter().all(|&(k, _)| k != point.k));
    let x = Axis::whole(
        "k",
        curve
            .iter()
            .map(|point| point.k)
            .chain(candidates.iter().copied()),
    );
    let (upper, lower) = area.split_vertically(area.dim_in_pixel().1 * 3 / 5);

    let bar = |point: &CurvePoint| {
        let error = point.standard_error.unwrap_or(0.0);
        [point.score - error, point.score + error]
    };
    let y = Axis::new(
        score_name,
        curve
            .iter()
            .flat_map(bar)
            .chain(overruled.iter().map(|level| level.1)),
    );
    let mut scores = chart(&upper, &x, &y)?;
    mark_candidates(&mut scores, &x, &y, candidates)?;
    let label = |(rank, &k): (usize, &usize)| {
        let above = Pos::new(HPos::Center, VPos::Bottom);
        let style = font(15, colour_of(rank)).pos(above);
        Text::new(k.to_string(), (x.place(k as f64), y.range.end), style)
    };
    scores.draw_series(candidates.iter().enumerate().map(label))?;
    let has_bar = |point: &&CurvePoint| {
        point.standard_error.is_some() && bar(point).iter().all(|end| end.is_finite())
    };
    scores.draw_series(curve.iter().filter(has_bar).map(|point| {
        PathElement::new(
            bar(point).map(|end| (x.place(point.k as f64), y.place(end))),
            LINE,
        )
    }))?;
    draw_curve(
        &mut scores,
        &x,
        &y,
        not_overruled.map(|point| (point.k, point.score)),
    )?;
    let cross = |&(k, score): &(usize, f64)| {
        Cross::new((x.place(k as f64), y.place(score)), 3, INK.mix(0.5))
    };
    scores.draw_series(overruled.iter().map(cross))?;

    // On a logarithmic axis the bend shows wherever it is.
    let inertias = curve.iter().map(|point| (point.k, point.inertia.log10()));
    let y = Axis::new("log₁₀ inertia", inertias.clone().map(|(_, value)| value));
    let mut errors = chart(&lower, &x, &y)?;
    mark_candidates(&mut errors, &x, &y, candidates)?;
    draw_curve(&mut errors, &x, &y, inertias)
}

pub(super) fn estimated_k(area: &Area<'_>, curve: &[CurvePoint], answer: usize) -> DrawResult {
    let pairs = curve
        .iter()
        .filter_map(|point| Some((point.k, point.estimated_k?)));
    let assumed = pairs.clone().map(|(k, _)| k);
    let x = Axis::whole("assumed k", assumed.clone());
    let y = Axis::whole("estimated k", pairs.clone().flat_map(<[usize; 2]>::from));
    let mut chart = chart(area, &x, &y)?;

    let on_diagonal = |k: usize| (x.place(k as f64), y.place(k as f64));
    chart.draw_series(LineSeries::new(assumed.map(on_diagonal), INK.mix(0.4)))?;
    draw_curve(
        &mut chart,
        &x,
        &y,
        pairs.clone().map(|(k, estimated)| (k, estimated as f64)),
    )?;
    let ring = |(k, _): (usize, usize)| {
        let colour = colour_of(usize::from(k != answer));
        EmptyElement::at(on_diagonal(k))
            + Circle::new((0, 0), 7, colour.stroke_width(2))
            + Text::new(k.to_string(), (8, 8), font(15, colour))
    };
    // The last k meets the diagonal only because nothing higher was tried.
    let last = curve.last().map(|point| point.k).filter(|&k| k != answer);
    let is_candidate = |&(k, estimated): &(usize, usize)| k == estimated && Some(k) != last;
    chart.draw_series(pairs.filter(is_candidate).map(ring))?;
    Ok(())
}

fn colour_of(rank: usize) -> &'static RGBColor {
    if rank == 0 { &ANSWER } else { &CANDIDATE }
}

/// A vertical line at each of `ks`, of which the first is the answer.
fn mark_candidates(chart: &mut Chart<'_, '_>, x: &Axis, y: &Axis, ks: &[usize]) -> DrawResult {
    chart.draw_series(ks.iter().enumerate().map(|(rank, &k)| {
        let ends = [y.range.start, y.range.end].map(|end| (x.place(k as f64), end));
        PathElement::new(
            ends,
            colour_of(rank).stroke_width(if rank == 0 { 2 } else { 1 }),
        )
    }))?;
    Ok(())
}

/// A line with a dot on each finite value.
fn draw_curve(
    chart: &mut Chart<'_, '_>,
    x: &Axis,
    y: &Axis,
    values: impl Iterator<Item = (usize, f64)>,
) -> DrawResult {
    let finite = values.filter(|(_, value)| value.is_finite());
    let places = finite.map(|(k, value)| (x.place(k as f64), y.place(value)));
    chart.draw_series(LineSeries::new(places, LINE.filled().stroke_width(2)).point_size(3))?;
    Ok(())
}
