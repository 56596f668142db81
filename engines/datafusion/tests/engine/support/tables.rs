//! Record batches, in memory and as Parquet.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::{
    ArrayRef, AsArray, FixedSizeListArray, Float64Array, Int64Array, ListArray, RecordBatch,
};
use datafusion::arrow::compute::{cast, concat_batches};
use datafusion::arrow::datatypes::{DataType, Field, Float64Type, Int32Type};
use datafusion::datasource::MemTable;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use datafusion::prelude::{DataFrame, SessionContext};
use kfind::ndarray::Array2;
use kfind::synth::{Blobs, Sample};
use walkdir::WalkDir;

/// Five clusters, one after another. The fourth has 0.2% of the rows.
pub fn sorted_with_a_rare_cluster() -> Sample {
    let blobs = Blobs::gaussians(5, 4).sizes([12_000, 9000, 10_920, 80, 8000]);
    blobs.spacing(20.0).generate().unwrap()
}

pub fn three_blobs() -> Sample {
    Blobs::gaussians(3, 2).spacing(20.0).generate().unwrap()
}

pub fn batch<'a>(columns: impl IntoIterator<Item = (&'a str, ArrayRef)>) -> RecordBatch {
    let columns = columns.into_iter().map(|(name, array)| (name, array, true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

pub fn numbers(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> ArrayRef {
    Arc::new(Float64Array::from_iter(values.into_iter().map(Into::into)))
}

pub fn lists(rows: &[Option<&[Option<f64>]>]) -> ArrayRef {
    let rows = rows.iter().map(|row| row.map(<[_]>::to_vec));
    Arc::new(ListArray::from_iter_primitive::<Float64Type, _, _>(rows))
}

/// The columns `id`, which counts the rows, and `vector`.
pub fn vectors(points: &Array2<f64>) -> RecordBatch {
    let item = Arc::new(Field::new_list_field(DataType::Float64, true));
    let values = Arc::new(Float64Array::from(points.as_slice().unwrap().to_vec()));
    let vectors = FixedSizeListArray::new(item, points.ncols() as i32, values, None);
    let ids = Int64Array::from_iter_values(0..points.nrows() as i64);
    batch([
        ("id", Arc::new(ids) as _),
        ("vector", Arc::new(vectors) as _),
    ])
}

/// As [`vectors`], of another type.
pub fn vectors_as(points: &Array2<f64>, kind: &DataType) -> RecordBatch {
    let [ids, vectors] = [0, 1].map({
        let table = vectors(points);
        move |column| table.column(column).clone()
    });
    batch([("id", ids), ("vector", cast(&vectors, kind).unwrap())])
}

/// `count` consecutive slices, of which the last may be short.
pub fn split(table: &RecordBatch, count: usize) -> Vec<RecordBatch> {
    let (rows, step) = (table.num_rows(), table.num_rows().div_ceil(count));
    let slice = |start: usize| table.slice(start, step.min(rows - start));
    (0..rows).step_by(step).map(slice).collect()
}

/// A table with a partition for each of `parts`.
pub fn frame(context: &SessionContext, parts: Vec<RecordBatch>) -> DataFrame {
    let schema = parts[0].schema();
    let table = MemTable::try_new(schema, parts.into_iter().map(|part| vec![part]).collect());
    context.read_table(Arc::new(table.unwrap())).unwrap()
}

pub async fn collected(query: DataFrame) -> RecordBatch {
    let batches = query.collect().await.unwrap();
    concat_batches(&batches[0].schema(), &batches).unwrap()
}

pub fn write_file(path: &Path, table: &RecordBatch) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let file = File::create(path).unwrap();
    let mut writer = ArrowWriter::try_new(file, table.schema(), None).unwrap();
    writer.write(table).unwrap();
    writer.close().unwrap();
}

pub fn write_files(folder: &Path, parts: &[RecordBatch]) {
    for (number, part) in parts.iter().enumerate() {
        write_file(&folder.join(format!("{number:02}.parquet")), part);
    }
}

/// The rows of every file at or below `path`, in the order of their names.
pub fn read_files(path: &Path) -> RecordBatch {
    let entries = WalkDir::new(path).sort_by_file_name().into_iter();
    let files = entries.map(Result::unwrap).filter(|it| it.path().is_file());
    let batches = Vec::from_iter(files.flat_map(|entry| {
        let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(entry.path()).unwrap());
        reader.unwrap().build().unwrap().map(Result::unwrap)
    }));
    concat_batches(&batches[0].schema(), &batches).unwrap()
}

/// The column `cluster`.
pub fn labels_or_nulls(table: &RecordBatch) -> Vec<Option<usize>> {
    let labels = table["cluster"].as_primitive::<Int32Type>().iter();
    labels.map(|label| Some(label? as usize)).collect()
}

pub fn labels(table: &RecordBatch) -> Vec<usize> {
    labels_or_nulls(table)
        .into_iter()
        .map(Option::unwrap)
        .collect()
}
