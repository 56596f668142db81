//! The pictures, as far as their text can show.

use kfind::ndarray::{Array2, array};
use kfind::plot::Plot;
use kfind::synth::Blobs;
use kfind::{Error, prelude::*};

/// The values of one attribute, on every element that has it.
fn values<'a>(svg: &'a str, attribute: &str) -> Vec<&'a str> {
    let starts = svg
        .split(&format!(" {attribute}=\""))
        .skip(1)
        .collect::<Vec<_>>();
    starts
        .into_iter()
        .filter_map(|rest| rest.split('"').next())
        .collect()
}

/// The place of each dot, in pixels.
fn dots(svg: &str) -> Vec<[i32; 2]> {
    let pairs = values(svg, "cx").into_iter().zip(values(svg, "cy"));
    pairs
        .map(|(x, y)| [x, y].map(|place| place.parse().unwrap()))
        .collect()
}

fn assert_on_the_page(svg: &str) {
    assert!(
        dots(svg)
            .iter()
            .all(|[x, y]| (80..720).contains(x) && (30..440).contains(y))
    );
    assert!(!svg.contains("NaN") && !svg.contains("inf"));
}

#[test]
fn a_square_is_drawn_square_in_the_plane_and_on_principal_axes() {
    let plane = array![[0.0, 0.0], [3.0, 0.0], [0.0, 3.0], [3.0, 3.0]];
    let tilted = plane.dot(&array![[0.6, 0.0, 0.8, 0.0], [0.0, 0.8, 0.0, -0.6]]);
    for data in [plane, tilted] {
        let model = KMeans::new().fit(&data, 1).unwrap();
        let dots = dots(&Plot::new().clusters(&model, &data).unwrap());
        let side = |to: usize| {
            f64::from(dots[to][0] - dots[0][0]).hypot(f64::from(dots[to][1] - dots[0][1]))
        };
        assert!(
            side(1) > 200.0 && (side(1) - side(2)).abs() < 4.0,
            "{dots:?}"
        );
        assert!((side(3) - side(1) * 2_f64.sqrt()).abs() < 4.0);
    }
}

#[test]
fn long_data_is_thinned_but_every_cluster_shows_in_its_own_colour() {
    let sample = Blobs::gaussians(3, 2)
        .sizes([50_000, 5, 50_000])
        .spacing(30.0)
        .generate()
        .unwrap();
    let model = Lloyd::new()
        .init(Given::new(sample.centroids))
        .fit(&sample.points, 3)
        .unwrap();
    let svg = Plot::new().clusters(&model, &sample.points).unwrap();
    let circles: String = svg
        .lines()
        .filter(|line| line.starts_with("<circle"))
        .collect();
    let colours = values(&circles, "fill");
    let runs = colours.chunk_by(|a, b| a == b).map(<[_]>::len);
    assert_eq!(Vec::from_iter(runs), [2000, 5, 2000]);
}

#[test]
fn the_legend_gives_sizes_and_a_far_outlier_is_marked_at_the_edge() {
    for columns in [1, 2, 5] {
        let blobs = Blobs::gaussians(2, columns).sizes([70, 30]).spacing(20.0);
        let mut data = blobs.generate().unwrap().points;
        let model = KMeans::new().fit(&data, 2).unwrap();
        data.push_row(kfind::ndarray::aview1(&vec![1e6; columns]))
            .unwrap();
        let svg = Plot::new().clusters(&model, &data).unwrap();

        let labels = model.predict(&data).unwrap();
        for label in 0..2 {
            let size = labels.iter().filter(|&&other| other == label).count();
            assert!(svg.contains(&format!("{label}: {size} rows")));
        }
        // One triangle is in the legend.
        assert!(svg.contains("1 outlier") && svg.matches("<polygon").count() == 2);
        let across = Vec::from_iter(dots(&svg).into_iter().map(|[x, _]| x));
        assert!(across.iter().max().unwrap() - across.iter().min().unwrap() > 150);
    }
    let many = Array2::from_shape_fn((100, 2), |(row, column)| (row % (97 + 3 * column)) as f64);
    let svg = Plot::new().clusters(&KMeans::new().fit(&many, 100).unwrap(), &many);
    assert!(svg.unwrap().contains(" more"));
}

#[test]
fn any_magnitude_and_any_width_stay_on_the_page() {
    for columns in [1, 2, 50] {
        let data = Blobs::gaussians(3, columns)
            .size(30)
            .generate()
            .unwrap()
            .points;
        let constant = Array2::from_elem((5, columns), 7.0);
        for data in [
            &data * 1e-300,
            &data * 1e140,
            &data - 1.7e12,
            constant,
            data,
        ] {
            let found = PenalizedK::new().estimate(&data).unwrap();
            let clusters = Plot::new().clusters(found.clustering(), &data).unwrap();
            assert_eq!(dots(&clusters).len(), data.nrows());
            assert_on_the_page(&clusters);
            assert_on_the_page(&Plot::new().evidence(&found).unwrap());
        }
    }
}

#[test]
fn the_answer_is_marked_at_the_lowest_score_and_on_the_diagonal() {
    let data = Blobs::balls(4, 2).generate().unwrap().points;
    let found = PenalizedK::new()
        .penalty(Penalty::Combined)
        .k_range(1..=9)
        .estimate(&data)
        .unwrap();
    let red = |svg: &str| {
        svg.lines()
            .find(|line| line.contains("stroke=\"#CC3311\""))
            .unwrap()
            .to_owned()
    };

    let evidence = Plot::new().evidence(&found).unwrap();
    let [x, _] = *dots(&evidence)[..9].iter().max_by_key(|[_, y]| *y).unwrap();
    assert!(values(&red(&evidence), "points")[0].starts_with(&format!("{x},")));

    let estimated = Plot::new().estimated_k(&found).unwrap();
    let before = found
        .curve()
        .iter()
        .filter(|point| point.k < 4 && point.estimated_k.is_some());
    assert_eq!(dots(&red(&estimated)), [dots(&estimated)[before.count()]]);
}

#[test]
fn users_text_stays_text() {
    let data = array![[0.0, 1.0], [2.0, 3.0]];
    let found = PenalizedK::new()
        .estimate(&data)
        .unwrap()
        .with_score_name("<i>");
    let plot = Plot::new()
        .title("</text><b a=\"1\">&\u{1}")
        .column_names(["<x>", "]]>"]);
    let svg = plot.clusters(found.clustering(), &data).unwrap() + &plot.evidence(&found).unwrap();
    for text in [
        "&lt;/text&gt;&lt;b a=&quot;1&quot;&gt;&amp; ",
        "&lt;x&gt;",
        "]]&gt;",
        "&lt;i&gt;",
    ] {
        assert!(svg.contains(text), "{text}");
    }
}

#[test]
fn what_cannot_be_drawn_is_refused() {
    let data = array![[0.0, 1.0], [2.0, 3.0]];
    let (found, plot) = (PenalizedK::new().estimate(&data).unwrap(), Plot::new());
    let clusters = |data: Array2<f64>| plot.clusters(found.clustering(), &data).unwrap_err();
    assert_eq!(clusters(Array2::zeros((0, 2))), Error::NoRows);
    assert_matches!(clusters(array![[1.0]]), Error::ColumnMismatch { .. });
    assert_matches!(clusters(array![[1.0, f64::NAN]]), Error::NonFinite { .. });
    assert_matches!(plot.estimated_k(&found), Err(Error::Plot { .. }));
    let error = plot.size(720, 0).evidence(&found).unwrap_err();
    assert_matches!(error, Error::InvalidParameter { name: "height", .. });
}
