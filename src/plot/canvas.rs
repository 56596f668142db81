//! The look that all pictures share.

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use super::axis::Axis;

pub(super) type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub(super) type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
pub(super) type DrawResult<T = ()> = Result<T, DrawingAreaErrorKind<std::io::Error>>;

pub(super) const INK: RGBColor = RGBColor(40, 40, 40);

/// Pixels beside the plotting area.
const LEFT: u32 = 72;
const BOTTOM: u32 = 44;
const MARGIN: u32 = 10;

/// The SVG text of what `paint` draws under `title`.
pub(super) fn render(
    size: (u32, u32),
    title: &str,
    paint: &dyn Fn(&Area<'_>) -> DrawResult,
) -> DrawResult<String> {
    let mut svg = String::new();
    {
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        let inside = page.margin(MARGIN, 0, 0, MARGIN);
        let font = font(font_size(22, title, size.0.into()), &INK);
        paint(&inside.titled(&printable(title), font)?)?;
        page.present()?;
    }
    Ok(svg)
}

/// A grid with these axes, ready to be drawn on.
pub(super) fn chart<'a, 'b>(area: &'a Area<'b>, x: &Axis, y: &Axis) -> DrawResult<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin(MARGIN)
        .x_label_area_size(BOTTOM)
        .y_label_area_size(LEFT)
        .build_cartesian_2d(x.range.clone(), y.range.clone())?;
    let (width, height) = plotting_size(area);
    chart
        .configure_mesh()
        .x_labels((width / 50.0).max(4.0) as usize)
        .y_labels((height / 35.0).max(4.0) as usize)
        .max_light_lines(0)
        .bold_line_style(INK.mix(0.08))
        .axis_style(INK)
        .label_style(font(15, &INK))
        .axis_desc_style(font(
            font_size(17, &x.name, width).min(font_size(17, &y.name, area.dim_in_pixel().1.into())),
            &INK,
        ))
        .x_desc(printable(&x.name))
        .y_desc(printable(&y.name))
        .x_label_formatter(&|&place| x.tick(place))
        .y_label_formatter(&|&place| y.tick(place))
        .draw()?;
    Ok(chart)
}

pub(super) fn font(size: u32, colour: &RGBColor) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(colour)
}

/// The font size, up to `most`, at which `text` is no more than `pixels` long.
fn font_size(most: u32, text: &str, pixels: f64) -> u32 {
    // An average letter is about half as wide as plotters' size.
    ((2.0 * pixels / text.chars().count() as f64) as u32).clamp(8, most)
}

/// The width and height inside the axes of a [`chart`] on `area`.
pub(super) fn plotting_size(area: &Area<'_>) -> (f64, f64) {
    let (width, height) = area.dim_in_pixel();
    let inside = |pixels: u32, labels: u32| f64::from(pixels.saturating_sub(labels + 2 * MARGIN));
    (inside(width, LEFT), inside(height, BOTTOM))
}

/// Plotters escapes markup, but passes on the characters that XML does not allow at all.
fn printable(text: &str) -> String {
    text.replace(
        |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'),
        " ",
    )
}
