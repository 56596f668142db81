//! Files as people save them give the clean table, or advice that leads to it.

use kfind::ndarray::array;
use ndarray_npy::WriteNpyExt;
use serde_json::{Value, json};

use crate::{kfind, report};

/// The three rows that were fitted: with k = 3, each is a centre.
fn rows(input: impl AsRef<[u8]>, flags: &[&str]) -> Result<Value, String> {
    let found = report(input, &[flags, &["--k", "3", "--no-standardize"]].concat())?;
    let clusters = found["clusters"].as_array().unwrap();
    let mut centres = Vec::from_iter(clusters.iter().map(|cluster| cluster["centre"].clone()));
    centres.sort_by(|a, b| a[0].as_f64().partial_cmp(&b[0].as_f64()).unwrap());
    Ok(centres.into())
}

fn clean() -> Value {
    json!([[1.5, -2.0], [3.0, 4000.0], [5.0, 6.25]])
}

#[test]
fn variants_give_the_clean_table_without_a_flag() {
    for text in [
        "1.5,-2\n3,4000\n5,6.25",
        "\u{feff}x,y\r\n1.5,-2\r\n\r\n,\r\n3,4e3\r\n5,6.25\r\n",
        "x;y;\r1.5;-2;\r3;4000\r5;6.25;\r",
        "name\tx\ty\nAl, Jr\t1.5\t-2\nBo\t3\t4000\nCy\t5\t6.25\n",
        "Al,1.5,-2\nBo,3,4000\nCy,5,6.25\n",
        "  1.5  -2\n  3   4000\n  5 6.25\n",
        "\"x\" \"y\"\n\"a\" 1.5 -2\n\"b\" 3 4000\n\"c\" 5 6.25\n",
        "CustomerID, x, y,zip,year\n71,\"1.5\", -2,9,2007\n13, 3, 4000,1,2008\n40, 5, 6.25,4,2007\n",
        "x;y\n1,5;-2\n3;4.000\n5;6,25\n",
        "x,y\n\"1,5\",-2\n3,4\u{a0}000\n5,\"6,25\"\n",
        "x,y\n1.5,-2\n3,\"4,000\"\n5,6.25\n",
        "x,y\n1.5 kg,($2.00)\n3 kg,\"$4,000.00\"\n5 kg,6.25\n",
        "x;y\n1,5%;-2 €\n3%;4.000,00 €\n5%;6,25 €\n",
        "Sales\n\nx,y\n1.5,-2\n3,4000\n5,6.25\nTotal,4004.25\nMade on Monday\n",
        "Sales\nMade:,2024-03-01\nx,y,z\n1.5,-2,a\n3,4000,b\n5,6.25,c\n",
        "# made by a, b and c\n1.5,-2\n3,4000\n5,6.25\n",
        "Sales,\n,\nx,y\n1.5,−2\n3,4000\n5,6.25\n",
        "sep=;\nx;y\n1.5;-2\n3;4000\n5;6.25\n",
        "x,y\ncm,kg\n1.5,-2\nx,y\n3,4000\n5,6.25\n",
        "x,y,grade\n1.5,-2,Average\n3,4000,Good\n5,6.25,Average\n",
        "who,x,y\nAl,1.5,-2\nBo,3,4000\nMax,5,6.25\nMin,1.5,-2\n",
        "x,y,seat\n1.5,-2,1st\n3,4000,3rd\n5,6.25,3rd\n",
        "on,x,y\n2024-03-01T09:30,1.5,-2\n3/1/24,3,4000\n01.03.2024,5,6.25\n",
        "on,at,x,y\n1 Mar 2024,9:30,1.5,-2\n,,3,4000\n,,5,6.25\n",
        "x,y\n1.5,-2\n7,#DIV/0!\n3,4000\nNA,1\n5,6.25\n",
        "x,y,rare\n1.5,-2,\n3,4000,7\n5,6.25,\n",
    ] {
        assert_eq!(rows(text, &[]), Ok(clean()), "{text:?}");
    }
    let one_column = rows("Prices\n\nunit price\n1.5\n3\n5\n", &[]);
    assert_eq!(one_column, Ok(json!([[1.5], [3.0], [5.0]])));
}

#[test]
fn the_advice_in_a_message_works() {
    let table = "x,y,z\n1.5,-2,7\n3,4000,unknown\n5,6.25,9\n";
    for (text, place, advice) in [
        (table, "line 3, column 3 (\"z\")", "--ignore 3"),
        (
            "x,y\n1.5,-2\n9,tbd\n3,4000\n5,6.25\n",
            "line 3, column 2",
            "--missing tbd",
        ),
        ("0,1\n1.5,-2\n3,4000\n5,6.25\n", "line 1", "--header yes"),
        (
            "x;y\n1,500;-2\n3;4000\n5;6,250\n",
            "line 2, column 1",
            "--decimal-comma",
        ),
        (
            "x;y\n1.500;-2\n3;4,000\n5;6.250\n",
            "line 2, column 1",
            "--decimal-point",
        ),
        ("x:y\n1.5:-2\n3:4000\n5:6.25\n", "line 2", "--delimiter"),
        (
            "2024\n1.5,-2\n3,4000\n5,6.25\n",
            "line 2 has 2 cells",
            "--skip-first 1",
        ),
        (
            "id,year\n1.5,-2\n3,4000\n5,6.25\n",
            "line 2",
            "--include 1,2",
        ),
    ] {
        let message = rows(text, &[]).unwrap_err();
        assert!(
            message.contains(place) && message.contains(advice),
            "{text:?}: {message}"
        );
        let advice = advice.replace("--delimiter", "--delimiter :");
        let flags = Vec::from_iter(advice.split(' '));
        assert_eq!(rows(text, &flags), Ok(clean()), "{text:?}");
    }
    assert_eq!(rows(table, &["--columns", "X,2"]), Ok(clean()));

    let one_column = "x\n1,5\n3,5\n5,5\n";
    assert!(
        rows(one_column, &[])
            .unwrap_err()
            .contains("--decimal-comma")
    );
    assert_eq!(
        rows(one_column, &["--decimal-comma"]),
        Ok(json!([[1.5], [3.5], [5.5]]))
    );
}

#[test]
fn thousands_are_known_by_the_decimals_beside_them() {
    let text = "bill,mass\n39.1,\"3,750\"\n39.5,\"3,800\"\n40.3,\"3,250\"\n";
    assert_eq!(rows(text, &[]).unwrap()[0], json!([39.1, 3750.0]));
}

#[test]
fn what_cannot_be_read_is_named() {
    for (text, cause) in [
        ("", "no rows"),
        ("x,y\n", "no rows"),
        ("a,b\nc,d\n", "no column holds measurements"),
        ("x,y\n1,2\n3\n4,5\n", "line 3 has 1 cell"),
        (
            "x,y,z\n1,2,a\n3,4,\"b\n5,6,c\n7,8,d\n",
            "line 3: a quote is never closed",
        ),
        ("x;y\n1,5;2\n2.5;3\n3,5;4\n", "another decimal sign"),
        ("x,y\n1,$5\n3,€4\n4,$2\n", "is not in $"),
        ("price\nabout 5\n6\n7\n", "line 2, column 1 (\"price\")"),
        ("x,y\n1,\n,2\n", "no row is complete"),
        ("PK\u{3}\u{4}\0\0", "save a workbook as CSV"),
    ] {
        let message = kfind(text, &[]).unwrap_err();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

#[test]
fn whatever_is_left_out_is_noted() {
    let body: String = (0..12)
        .map(|row| format!("{row},{},{}\n", row * row, row % 3))
        .collect();
    let found = report(format!("Sales\n,x,y\n{body},506,12\n"), &[]).unwrap();
    let expected = [
        "what is above line 2 is left out",
        "line 15 is left out: it sums up the others",
        "column 1 is not clustered by: it numbers the rows; --include 1 overrides that",
    ];
    assert_eq!(
        (&found["notes"], &found["rows"]),
        (&json!(expected), &json!(12))
    );
}

#[test]
fn letters_of_another_encoding_are_never_written_back_damaged() {
    let bytes = b"town,x\nZ\xfcrich,1\nGraz,5\n";
    assert!(kfind(bytes, &[]).is_ok());
    let message = kfind(bytes, &["--labels", "-"]).unwrap_err();
    assert!(message.contains("line 2") && message.contains("--encoding windows-1252"));
    let labelled = kfind(bytes, &["--labels", "-", "--encoding", "windows-1252"]);
    assert!(
        labelled
            .unwrap()
            .starts_with("\u{feff}town,x,cluster,margin,outlier\nZürich,1,")
    );
}

#[test]
fn arrays_of_any_number_type_are_read() {
    fn npy(array: impl WriteNpyExt) -> Vec<u8> {
        let mut bytes = Vec::new();
        array.write_npy(&mut bytes).unwrap();
        bytes
    }
    let singles = array![[1.5_f32, -2.0], [3.0, 4000.0], [f32::NAN, 0.0], [5.0, 6.25]];
    assert_eq!(rows(npy(singles), &[]), Ok(clean()));
    let wholes = npy(array![[0_i64, 3], [0, 4], [0, 5]]);
    assert_eq!(
        rows(wholes, &["--columns", "2"]),
        Ok(json!([[3.0], [4.0], [5.0]]))
    );
    let labelled = kfind(npy(array![9_u8, 1]), &["--k", "2", "--labels", "-"]).unwrap();
    assert_eq!(
        labelled,
        "row,cluster,margin,outlier\n0,1,1.0000,false\n1,0,1.0000,false\n"
    );
}
