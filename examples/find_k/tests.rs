//! Files as people save them give the clean table, or a message that says what to do.

use clap::Parser;
use kfind::ndarray::{Array2, array};
use ndarray_npy::WriteNpyExt;

use crate::options::Options;
use crate::table::Table;
use crate::{Result, delimited, npy, run};

fn options(flags: &str) -> Options {
    Options::parse_from(
        ["find_k", "file"]
            .into_iter()
            .chain(flags.split_whitespace()),
    )
}

fn read(text: &str, flags: &str) -> Result<Table> {
    delimited::read(text, &options(flags).input)
}

fn clean() -> Array2<f64> {
    array![[1.5, -2.0], [3.0, 40.0], [5.0, 6.25]]
}

#[test]
fn variants_give_the_clean_table() {
    for (text, flags) in [
        ("1.5,-2\n3,40\n5,6.25", ""),
        ("x,y\r\n1.5,-2\r\n\r\n,\r\n3,4e1\r\n5,6.25\r\n", ""),
        ("x;y;\r1.5;-2;\r3;40;\r5;6.25;\r", ""),
        ("name\tx\ty\nAl, Jr\t1.5\t-2\nBo\t3\t40\nCy\t5\t6.25\n", ""),
        ("Al,1.5,-2\nBo,3,40\nCy,5,6.25\n", ""),
        ("  1.5  -2\n  3   40\n  5 6.25\n", ""),
        (
            "CustomerID, x, y\n71,\"1.5\", -2\n13, 3, 40\n40, 5, 6.25\n",
            "",
        ),
        ("x;y\n1,5;-2\n3;40\n5;6,25\n", "--decimal-comma"),
        (
            "Sales\n\nx,y\n1.5,-2\n3,40\n5,6.25\nTotal,44.25\n",
            "--skip-first 1 --skip-last 1",
        ),
        (
            "Sales\nMade:,2024-03-01\nx,y,z\n1.5,-2,a\n3,40,b\n5,6.25,c\n",
            "",
        ),
        ("Sales,\n,\nx,y\n1.5,−2\n3,40\n5,6.25\n", ""),
        ("sep=;\nx;y\n1.5;-2\n3;40\n5;6.25\n", ""),
        (
            "on,x,y\n2024-03-01T09:30,1.5,-2\n3/1/24,3,40\n01.03.2024,5,6.25\n",
            "",
        ),
        ("on,at,x,y\n1 Mar 2024,9:30,1.5,-2\n,,3,40\n,,5,6.25\n", ""),
        (
            "x,y\n1.5,-2\n7,#DIV/0!\n3,40\n5,6.25\n",
            "--drop-incomplete",
        ),
        ("0,1\n1.5,-2\n3,40\n5,6.25\n", "--header yes"),
        ("x,y\n1.5,-2\n7,NA\n3,40\n5,6.25\n", "--drop-incomplete"),
        ("x,z,y\n1.5,,-2\n3,1,40\n5,2,6.25\n", "--columns x,3"),
        ("x,z,y\n1.5,,-2\n3,1,40\n5,2,6.25\n", "--ignore z"),
    ] {
        let table = read(text, flags).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(table.values, clean(), "{text:?}");
    }
}

#[test]
fn messages_name_the_place_and_the_flag() {
    for (text, place, flag) in [
        (
            "x,y\r\n1,5\r\n\r\n\r\n3,\r\n",
            "line 5, column 2 (\"y\")",
            "--drop-incomplete",
        ),
        ("NA,7\n3,4\n", "line 1, column 1", "--drop-incomplete"),
        ("x;y\n1,5;2\n3,5;4\n", "line 2, column 1", "--decimal-comma"),
        ("x,y\n1,$5\n3,$4\n", "line 2, column 2", "--ignore 2"),
        ("x,y\n1,5\n3,four\n", "line 3, column 2", "--ignore 2"),
        ("Sales\n1,5\n3,4\n", "line 2", "--skip-first"),
        ("x,y\n,kg\n1,5\n3,4\n", "line 2", "--skip-first 2"),
        (
            "x;y\n1,215.9;2\n3;4\n",
            "line 2, column 1",
            "thousands separators",
        ),
        ("1.5,oops\n3,4\n", "line 1", "--header"),
        ("town,2019,2020\nA,1.5,2\nB,3,4\n", "line 1", "--header"),
        (
            "town,x\nA,1\nB,3\nTotal,4\n",
            "line 4, column 1",
            "--skip-last",
        ),
    ] {
        let message = read(text, "").unwrap_err().to_string();
        assert!(
            message.contains(place) && message.contains(flag),
            "{text:?}: {message}"
        );
    }
}

#[test]
fn whatever_is_left_out_is_noted() {
    let rows: String = (0..12)
        .map(|row| format!("{row},{}\n", row * row))
        .collect();
    let table = read(&format!(",x\n\n{rows}12,\n"), "--drop-incomplete").unwrap();
    assert_eq!((table.values.dim(), table.places[0]), ((12, 1), 3));
    let expected = [
        "empty lines left out: 1",
        "column 1 is left out: it numbers the rows; --columns overrides that",
        "incomplete rows left out: 1, the first at line 15",
    ];
    assert_eq!(table.notes, expected);

    let table = read("Sales\n\nx,y\n1,5\n", "").unwrap();
    assert_eq!(
        table.notes,
        ["what is above the header at line 3 is left out"]
    );

    let table = read("x,note\n1,a\n2,\"b\n3,c\n", "--columns x").unwrap();
    assert_eq!(table.notes, ["a quoted cell at line 3 spans 2 lines"]);
}

#[test]
fn arrays_of_any_number_type_are_read() {
    fn read(array: impl WriteNpyExt, flags: &str) -> Result<Array2<f64>> {
        let mut bytes = Vec::new();
        array.write_npy(&mut bytes)?;
        Ok(npy::read(&bytes, &options(flags).input)?.values)
    }
    assert_eq!(
        read(clean().mapv(|value| value as f32), "").unwrap(),
        clean()
    );
    assert_eq!(read(array![3_u8, 4], "").unwrap(), array![[3.0], [4.0]]);
    assert_eq!(
        read(array![[1_i64, 2]], "--columns 2").unwrap(),
        array![[2.0]]
    );
    let message = read(array![[0.0], [f64::NAN]], "").unwrap_err().to_string();
    assert!(message.starts_with("row 1, column 1"), "{message}");
}

#[test]
fn a_file_gives_a_report_and_labels() -> Result<()> {
    let folder = std::env::temp_dir().join(format!("find_k-{}", std::process::id()));
    std::fs::create_dir_all(&folder)?;
    let points = kfind::synth::Blobs::gaussians(3, 2).generate()?.points;
    let rows: String = points
        .rows()
        .into_iter()
        .map(|row| format!("{},{}\n", row[0], row[1]))
        .collect();
    let mut options = options("");
    (options.file, options.labels) = (folder.join("in.csv"), Some(folder.join("out.csv")));
    std::fs::write(&options.file, format!("\u{feff}x,y\n{rows}"))?;

    let mut report = Vec::new();
    run(&options, &mut report)?;
    let labels = std::fs::read_to_string(folder.join("out.csv"))?;
    std::fs::remove_dir_all(folder)?;
    assert!(String::from_utf8(report)?.starts_with("600 rows, 2 columns\nk = 3"));
    assert!(labels.starts_with("line,cluster\n2,"));
    assert_eq!(labels.lines().count(), 601);
    Ok(())
}
