//! `kfind-engine estimate` in its own process. The checks that take options also run on a cluster.

use std::fs;
use std::sync::Arc;

use datafusion::arrow::array::{Int32Array, RecordBatch, StringArray};
use datafusion::arrow::datatypes::DataType;
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::parquet::data_type::{DoubleType, Int96, Int96Type};
use datafusion::parquet::file::writer::SerializedFileWriter;
use datafusion::parquet::schema::parser::parse_message_type;
use kfind::prelude::*;

use crate::support::processes::{Site, report};
use crate::support::tables::*;
use crate::support::{assert_near, assert_same_groups, assert_says};

const VECTOR: [&str; 2] = ["--columns", "vector"];

pub fn assert_bad_tables_are_refused(options: &[&str]) {
    let vector = |rows: &[Option<&[Option<f64>]>]| batch([("vector", lists(rows))]);
    let pair: &[_] = &[Some(1.0), Some(2.0)];
    let text = batch([("vector", Arc::new(StringArray::from(vec!["a"])) as _)]);
    let (good, other) = (vector(&[Some(pair)]), batch([("x", numbers([1.0]))]));
    let cases: [(&[RecordBatch], &str); 11] = [
        (
            &[good.clone(), vector(&[Some(&[Some(1.0), Some(f64::NAN)])])],
            "column `vector` holds NaN",
        ),
        (
            &[vector(&[Some(pair), Some(&pair[..1])])],
            "a row has 1 values, but others have 2",
        ),
        (
            &[good.clone(), vector(&[Some(&pair[..1])])],
            "all must be of one length",
        ),
        (
            &[vector(&[Some(&[])])],
            "column `vector` holds an empty list",
        ),
        (
            std::slice::from_ref(&other),
            "no column `vector`; the columns are `x`",
        ),
        (
            &[good.clone(), other.clone()],
            "01.parquet: there is no column `vector`",
        ),
        (
            &[good, batch([("vector", numbers([1.0]))])],
            "holds lists in only some of the files",
        ),
        (
            &[text],
            "column `vector` has the type Utf8, but must hold numbers",
        ),
        (&[vector(&[])], "the table is empty"),
        (&[vector(&[None, None])], "the table is empty"),
        (&[], "there are no Parquet files here"),
    ];
    for (files, cause) in cases {
        let site = Site::new(files);
        site.assert_refused(site.job(&[&VECTOR, options].concat()), cause);
    }
}

pub fn assert_nulls_get_null_labels(options: &[&str]) {
    let rows = lists(&[
        Some(&[Some(0.0), Some(0.0)]),
        None,
        Some(&[Some(9.0), Some(9.0)]),
        Some(&[Some(1.0), None]),
        Some(&[Some(0.0), Some(2.0)]),
    ]);
    let files = [rows, lists(&[None]), lists(&[])].map(|rows| batch([("vector", rows)]));
    let site = Site::new(&files);
    let report = site.run(&[&VECTOR, &["-k", "2"][..], options].concat());
    assert_says(report, "Rows left out for a null: 3.");

    let model = site.model::<f64>().into_clustering();
    let sizes = labels_or_nulls(&site.labelled())
        .into_iter()
        .map(|label| Some(model.sizes()[label?]));
    assert_eq!(
        Vec::from_iter(sizes),
        [Some(2), None, Some(1), None, Some(2), None]
    );
    assert_eq!(model.inertia(), 2.0);
}

pub fn assert_names_are_only_names(options: &[&str]) {
    let sample = three_blobs();
    let names = ["x\"); DROP TABLE t; --", "Größe.in 'cm'"];
    let columns = (sample.points.columns().into_iter()).map(|column| numbers(column.to_vec()));
    let table = batch(names.into_iter().zip(columns));
    let (folder, out) = ("it's [1]* 100%25 #?", "out'; [a]? %41#.parquet");
    let site = Site::new(&[]);
    write_file(&site.path(folder).join("a[0] %20#.parquet"), &table);

    let mut job = site.estimate(&[folder, "--columns", &names.join(","), "--labels", out]);
    report(job.args(options));
    let labelled = read_files(&site.path(out).join("a[0] %20#.parquet"));
    assert_eq!(labelled.project(&[0, 1]).unwrap(), table);
    assert_same_groups(&labels(&labelled), &sample.labels);
}

#[test]
fn bad_tables_are_refused() {
    assert_bad_tables_are_refused(&[]);
}

#[test]
fn nulls_get_null_labels() {
    assert_nulls_get_null_labels(&[]);
}

#[test]
fn names_are_only_names() {
    assert_names_are_only_names(&[]);
}

#[test]
fn a_single_file_of_f32_gives_a_model_of_f32() {
    let (sample, site) = (three_blobs(), Site::new(&[]));
    let table = vectors_as(&sample.points, &DataType::new_list(DataType::Float32, true));
    write_file(&site.path("_points.pq"), &table);
    fs::create_dir(site.path("out")).unwrap();
    let mut job = site.estimate(&["_points.pq", "--model", "model.json", "--labels", "out/"]);
    assert_says(report(job.args(VECTOR)), "3 clusters of 600 rows");

    let predicted = (site.model::<f32>().clustering()).predict(&sample.points.mapv(|x| x as f32));
    assert_eq!(
        labels(&read_files(&site.path("out/_points.pq"))),
        predicted.unwrap()
    );
}

#[test]
fn a_folder_is_read_at_every_depth_and_keeps_its_layout() {
    let (table, site) = (vectors(&three_blobs().points), Site::new(&[]));
    let names = ["_day=1/000000_0", "a.PARQUET", "more/b.snappy.parquet"];
    for (name, part) in names.iter().zip(split(&table, 3)) {
        write_file(&site.path("in").join(name), &part);
    }
    write_file(&site.path("in/_temporary/0.parquet"), &table);
    for name in ["_SUCCESS", ".a.PARQUET.crc", "README.md"] {
        fs::write(site.path("in").join(name), "no rows").unwrap();
    }
    site.run(&VECTOR);
    assert_eq!(site.labelled().project(&[0, 1]).unwrap(), table);
    assert!(
        names
            .iter()
            .all(|name| site.path("out").join(name).is_file())
    );
}

#[test]
fn whole_numbers_in_one_file_do_not_round_those_of_another() {
    let whole = batch([("x", Arc::new(Int32Array::from(vec![1, 2])) as _)]);
    let site = Site::new(&[whole.clone(), batch([("x", numbers([0.75]))])]);
    site.run(&["--columns", "x", "-k", "1"]);
    assert_near(site.model::<f64>().clustering().centroids()[[0, 0]], 1.25);
    assert_eq!(
        &read_files(&site.path("out/00.parquet"))["x"],
        whole.column(0)
    );
}

#[test]
fn a_distant_date_in_sparks_old_timestamps_is_copied_unharmed() {
    let site = Site::new(&[]);
    let schema = parse_message_type("message row { required double x; required int96 until; }");
    let file = fs::File::create(site.path("in/0.parquet")).unwrap();
    let mut writer =
        SerializedFileWriter::new(file, schema.unwrap().into(), Arc::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut x = group.next_column().unwrap().unwrap();
    x.typed::<DoubleType>()
        .write_batch(&[1.0], None, None)
        .unwrap();
    x.close().unwrap();
    let mut until = group.next_column().unwrap().unwrap();
    let julian_day = Int96::from(vec![0, 0, 5_373_484]);
    until
        .typed::<Int96Type>()
        .write_batch(&[julian_day], None, None)
        .unwrap();
    until.close().unwrap();
    group.close().unwrap();
    writer.close().unwrap();

    site.run(&["--columns", "x"]);
    let copied = array_value_to_string(&site.labelled()["until"], 0).unwrap();
    assert_eq!(copied, "9999-12-31T00:00:00Z");
}

#[test]
fn options_reach_the_job() {
    let table = batch([
        ("x", numbers([1.0, 3.0, 9.0, 2.0])),
        ("y", numbers([20.0, 10.0, 70.0, 90.0])),
        ("w", numbers([1.0, 3.0, 2.0, 1.0])),
    ]);
    let rows = kfind::ndarray::array![[1.0, 20.0], [3.0, 10.0], [9.0, 70.0], [2.0, 90.0]];
    let weights = kfind::ndarray::array![1.0, 3.0, 2.0, 1.0];
    let expected = Standardized::new(Cosine::new(KMeans::new())).fit_weighted(&rows, &weights, 1);

    let site = Site::new(&[table]);
    let options = "--columns x,y --weights w --max-k 1 --standardize --cosine --label-column group";
    site.run(&Vec::from_iter(options.split(' ')));
    assert_near(
        site.model::<f64>().clustering().inertia(),
        expected.unwrap().inertia(),
    );
    assert_eq!(site.labelled().schema().field(3).name(), "group");
}

#[test]
fn no_file_is_overwritten_and_a_damaged_one_is_named() {
    let site = Site::new(&[vectors(&three_blobs().points)]);
    write_file(
        &site.path("full/0.parquet"),
        &batch([("x", numbers([1.0]))]),
    );
    let cases: [(&[&str], &str); 7] = [
        (&["--labels", "full"], "full: this folder is not empty"),
        (&["--labels", "in/out"], "it is inside the input"),
        (
            &["--labels", "out", "--label-column", "id"],
            "it has a column `id`",
        ),
        (
            &["--model", "in/00.parquet"],
            "name another file for --model",
        ),
        (&["--model", "full"], "name another file for --model"),
        (
            &["--labels", "out", "--model", "out"],
            "is for Parquet files alone",
        ),
        (
            &["--model", "model.json", "--capacity", "3"],
            "capacity is 3, but must be at least 64",
        ),
    ];
    for (options, cause) in cases {
        site.assert_refused(
            site.estimate(&[&["in"][..], &VECTOR, options].concat()),
            cause,
        );
    }
    site.assert_refused(site.estimate(&["nowhere", "--columns", "x"]), "nowhere: ");
    fs::write(site.path("in/cut.parquet"), "").unwrap();
    site.assert_refused(site.job(&VECTOR), "cut.parquet: ");
}
