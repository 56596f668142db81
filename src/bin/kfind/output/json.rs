//! The report for a program.

use kfind::prelude::*;
use serde_json::{Value, json};

use super::Findings;

pub fn report(findings: &Findings<'_>) -> Value {
    let Findings { table, answer, .. } = findings;
    let (found, names) = (answer.estimate(), table.column_labels());
    let clusters = (0..answer.model().k()).map(|label| cluster(findings, label, &names));
    json!({
        "k": answer.model().k(),
        "confidence": found.and_then(Estimate::confidence).map(|confidence| confidence.to_string()),
        "candidates": found.map(Estimate::candidates),
        "rows": table.values.nrows(),
        "columns": names,
        "standardized": answer.scaling.standardized,
        "cosine": answer.scaling.cosine,
        "notes": table.notes,
        "warnings": findings.warnings(),
        "incomplete": findings.incomplete().len(),
        "unlabelled": findings.unlabelled().len(),
        "outliers": findings.outliers().len(),
        "clusters": Value::from_iter(clusters),
        "labels": Value::from_iter(findings.assigned.iter().map(|row| row.map(|row| row.label))),
    })
}

fn cluster(findings: &Findings<'_>, label: usize, names: &[String]) -> Value {
    let profile = &findings.profile.clusters()[label];
    let columns = profile.distinctive_columns().iter().map(|column| {
        json!({
            "column": names[column.column],
            "mean": column.mean,
            "overall_mean": column.overall_mean,
            "deviation": column.deviation,
        })
    });
    let commonest = findings.commonest[label].iter().map(|text| {
        json!({
            "column": text.column.label(),
            "value": text.value,
            "share": text.share,
            "overall_share": text.overall_share,
        })
    });
    let exemplars = findings.exemplars[label].iter();
    json!({
        "cluster": label,
        "size": profile.size,
        "share": profile.share,
        "outliers": profile.outliers,
        "centre": findings.answer.model().centroids().row(label).to_vec(),
        "profile": Value::from_iter(columns),
        "commonest": Value::from_iter(commonest),
        "exemplars": Value::from_iter(exemplars.map(|&row| findings.table.position(row))),
    })
}
