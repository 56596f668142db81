//! What the command prints and writes.

use std::fs;

use kfind::metrics::adjusted_rand;
use kfind::ndarray::array;
use kfind::synth::Blobs;
use serde_json::json;

use crate::{kfind, report, scratch};

/// Three segments that differ in age and visits, beside an income that only drowns them.
fn customers() -> (String, Vec<usize>) {
    let segments = array![[25.0, 50.0, 5.0], [45.0, 50.0, 25.0], [65.0, 50.0, 5.0]];
    let sample = Blobs::gaussians(3, 3)
        .centroids(segments)
        .size(60)
        .generate()
        .unwrap();
    let mut text = String::from("name,age,income,visits,channel\n");
    for (number, (row, &segment)) in sample
        .points
        .rows()
        .into_iter()
        .zip(&sample.labels)
        .enumerate()
    {
        let (income, channel) = (1e3 * row[1], ["app", "web", "store"][segment]);
        text += &format!(
            "Client {number},{:.1},{income:.0},{:.1},{channel}\n",
            row[0], row[2]
        );
    }
    (text, sample.labels)
}

#[test]
fn a_table_in_mixed_units_needs_no_flag() {
    let (text, segments) = customers();
    let found = report(&text, &[]).unwrap();
    let labels: Vec<usize> = serde_json::from_value(found["labels"].clone()).unwrap();
    assert_eq!(adjusted_rand(&labels, &segments), Ok(1.0));
    assert_eq!(found["columns"], json!(["age", "income", "visits"]));

    let printed = kfind(&text, &[]).unwrap();
    for part in [
        "so each was standardised",
        "k = 3",
        "column  ",
        "commonest channel: web (100%, overall 33%)",
        "typical, line",
        "No outliers.",
    ] {
        assert!(printed.contains(part), "{part}: {printed}");
    }
    assert!(!printed.contains("commonest name"));
}

#[test]
fn the_axes_of_one_space_are_left_as_they_are() {
    let line = Blobs::gaussians(2, 2).centroids(array![[0.0, 0.0], [30.0, 0.0]]);
    let points = line.generate().unwrap().points;
    let body: String = points
        .rows()
        .into_iter()
        .map(|row| format!("{},{}\n", row[0], row[1]))
        .collect();
    for (header, is_standardized) in [
        ("", false),
        ("x,y\n", false),
        ("pc1,pc2\n", false),
        ("mass,age\n", true),
    ] {
        let found = report(format!("{header}{body}"), &["--k", "2"]).unwrap();
        assert_eq!(found["standardized"], is_standardized, "{header}");
    }
}

#[test]
fn labels_go_beside_the_users_own_cells() {
    let text = "who;x;margin\n\"a; b\";1,0; 2\n=1+1;2,0;2\n@c;-9,0;2\n-A$1;-8,0;\n+ d;;\n";
    let flags = ["--k", "2", "--columns", "x", "--labels", "-"];
    let expected = "\
who;x;margin;cluster_2;margin_2;outlier_2
\"a; b\";1,0; 2;1;0,9474;false
'=1+1;2,0;2;1;0,9524;false
'@c;-9,0;2;0;0,9524;false
'-A$1;-8,0;;0;0,9474;false
'+ d;;;;;
";
    assert_eq!(kfind(text, &flags).unwrap(), expected);
}

#[test]
fn an_incomplete_row_is_labelled_but_moves_no_centre() {
    let (text, _) = customers();
    let (whole, gappy) = (
        report(&text, &[]).unwrap(),
        report(text + "New,47,,,web\n", &[]).unwrap(),
    );
    let cluster = &gappy["clusters"][gappy["labels"][180].as_u64().unwrap() as usize];
    assert_eq!(
        (&cluster["size"], &cluster["commonest"][0]["value"]),
        (&json!(61), &json!("web"))
    );
    assert_eq!(
        (&gappy["incomplete"], &gappy["clusters"][0]["centre"]),
        (&json!(1), &whole["clusters"][0]["centre"])
    );
}

#[test]
fn a_saved_model_finds_its_columns_by_name_and_flags_outliers() {
    let (model, labelled) = (scratch("segments.json"), scratch("segments.csv"));
    let fitted = report(customers().0, &["--save", &model, "--labels", &labelled]).unwrap();
    assert!(fs::metadata(&model).unwrap().len() < 5000);
    for flags in [&[&*labelled, "--model", &model][..], &[&labelled]] {
        assert_eq!(report("", flags).unwrap()["labels"], fitted["labels"]);
    }

    let new = "Visits,id,income,age\n25,1,50000,45\n25,2,50000,450\n";
    let found = report(new, &["--model", &model]).unwrap();
    let cluster = &fitted["clusters"][found["labels"][0].as_u64().unwrap() as usize];
    assert_eq!(
        (&cluster["commonest"][0]["value"], &found["outliers"]),
        (&json!("web"), &json!(1))
    );

    let message = kfind("age,visits\n1,2\n", &["--model", &model]).unwrap_err();
    assert!(message.contains("needs one column \"income\""), "{message}");
    let message = kfind(new, &["--model", &labelled]).unwrap_err();
    assert!(message.contains("no model from --save"), "{message}");
}

/// Release 0.2.0 saved it, for the rows (0, 0), (2, 0), (10, 1000) and (12, 1000).
#[test]
fn a_model_in_format_1_loads() {
    let model = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/stored/files/command-1.json"
    );
    let found = report("mass,age\n900,11\n0,1\n", &["--model", model]).unwrap();
    let centre =
        |row: usize| &found["clusters"][found["labels"][row].as_u64().unwrap() as usize]["centre"];
    assert_eq!([&centre(0)[1], &centre(1)[1]], [1000.0, 0.0]);
}

#[test]
fn a_row_of_zeros_has_no_direction_and_no_label() {
    let found = report("1,0\n0,0\n9,1\n0,5\n", &["--cosine", "--k", "2"]).unwrap();
    let labels = &found["labels"];
    assert!(labels[1].is_null() && labels[0] == labels[2] && labels[0] != labels[3]);
}

#[test]
fn pictures_keep_names_as_text() {
    let folder = scratch("pictures");
    kfind("<b>,a&b\n0,0\n1,1\n9,9\n", &["--pictures", &folder]).unwrap();
    let clusters = fs::read_to_string(format!("{folder}/clusters.svg")).unwrap();
    assert!(clusters.contains("&lt;b&gt;") && clusters.contains("a&amp;b"));
    assert!(
        fs::read_to_string(format!("{folder}/evidence.svg"))
            .unwrap()
            .starts_with("<svg")
    );
}

#[test]
fn nothing_is_overwritten_and_odd_flags_are_named() {
    let file = scratch("kept.csv");
    fs::write(&file, "1\n2\n").unwrap();
    for (flags, cause) in [
        (
            &[&*file, "--labels", &file][..],
            "--labels is the same file as the input",
        ),
        (
            &[&file, "--save", &file],
            "--save is the same file as the input",
        ),
        (&[&file, "--k", "3"], "pass --k 2 or less"),
        (&[&file, "--k", "0"], "--k"),
        (
            &[&file, "--model", "any", "--k", "2"],
            "cannot be used with",
        ),
        (&[&file, "--columns", "age"], "there is no column \"age\""),
        (&[&scratch("absent.csv")], "absent.csv"),
    ] {
        let message = kfind("", flags).unwrap_err();
        assert!(message.contains(cause), "{message}");
    }
    assert_eq!(fs::read_to_string(&file).unwrap(), "1\n2\n");
}
