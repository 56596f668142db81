//! The Parquet files to cluster.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef, TimeUnit};
use datafusion::config::ParquetOptions;
use datafusion::datasource::physical_plan::parquet::Int96Coercer;
use datafusion::parquet::arrow::arrow_reader::ArrowReaderMetadata;
use datafusion::prelude::{DataFrame, ParquetReadOptions, SessionContext};
use url::Url;
use walkdir::WalkDir;

use crate::{At, Result};

/// A Parquet file, as its footer describes it.
#[derive(Debug)]
pub struct ParquetFile {
    pub path: PathBuf,
    pub schema: SchemaRef,
    pub rows: i64,
    pub largest_row_group: i64,
}

impl ParquetFile {
    pub fn open(path: &Path) -> Result<Self> {
        let footer = ArrowReaderMetadata::load(&File::open(path).at(path)?, Default::default());
        let footer = footer.at(path)?;
        let row_groups = footer.metadata().row_groups().iter();
        let sizes = row_groups.map(|group| group.num_rows());
        let coercer = Int96Coercer::new(
            footer.parquet_schema(),
            footer.schema(),
            &TimeUnit::Microsecond,
        );
        let schema = coercer.with_timezone(Some("UTC".into())).coerce();
        Ok(Self {
            path: path.into(),
            schema: schema.map_or_else(|| footer.schema().clone(), Into::into),
            rows: sizes.clone().sum(),
            largest_row_group: sizes.max().unwrap_or(0),
        })
    }
}

/// At least one file.
#[derive(Debug)]
pub struct Input {
    /// The file or folder that was named, as an absolute path.
    pub root: PathBuf,
    /// In the order of their paths.
    pub files: Vec<ParquetFile>,
}

impl Input {
    /// DataFusion's own listing would pass over subfolders in silence, and read `[` as a pattern.
    pub fn find(path: &Path) -> Result<Self> {
        let (root, mut files) = (path.canonicalize().at(path)?, Vec::new());
        let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name();
        let visible =
            |entry: &walkdir::DirEntry| entry.depth() == 0 || !is_hidden(entry.file_name());
        for entry in entries.into_iter().filter_entry(visible) {
            let entry = entry?;
            if entry.file_type().is_file() && (entry.depth() == 0 || is_parquet(entry.path())?) {
                files.push(ParquetFile::open(entry.path())?);
            }
        }
        match files.is_empty() {
            true => Err("there are no Parquet files here").at(path),
            false => Ok(Self { root, files }),
        }
    }

    /// One table of the `columns` that all the files have.
    pub async fn table(&self, context: &SessionContext, columns: &[&String]) -> Result<DataFrame> {
        let names = self.files[0]
            .schema
            .fields()
            .iter()
            .map(|field| field.name());
        let names = names.filter(|name| columns.contains(name));
        let fields = names.map(|name| Ok(Field::new(name, self.common_type(name)?, true)));
        let schema = Schema::new(fields.collect::<Result<Vec<_>>>()?);
        read(context, &self.files, &schema).await
    }

    /// A type that holds `column` as each of the files has it.
    fn common_type(&self, column: &str) -> Result<DataType> {
        let mut common = self.files[0]
            .schema
            .field_with_name(column)?
            .data_type()
            .clone();
        for file in &self.files[1..] {
            let other = file.schema.field_with_name(column)?.data_type();
            common = match (common.is_list(), other.is_list()) {
                _ if common.equals_datatype(other) => common,
                (true, true) => DataType::new_large_list(DataType::Float64, true),
                (false, false) => DataType::Float64,
                _ => {
                    let fault = format!("column `{column}` holds lists in only some of the files");
                    return Err(fault).at(&file.path);
                }
            };
        }
        Ok(common)
    }
}

/// Reads Spark's old timestamps as [`ParquetFile::open`] declares them. As nanoseconds, the default,
/// a date such as 9999-12-31 would wrap around.
pub fn read_int96_as_microseconds(options: &mut ParquetOptions) {
    options.coerce_int96 = Some("us".into());
    options.coerce_int96_tz = Some("UTC".into());
}

/// `files` as one table of this `schema`.
pub async fn read(
    context: &SessionContext,
    files: &[ParquetFile],
    schema: &Schema,
) -> Result<DataFrame> {
    let urls = files.iter().map(|file| url(&file.path));
    let options = ParquetReadOptions::new().file_extension("").schema(schema);
    Ok((context.read_parquet(urls.collect::<Result<Vec<_>>>()?, options)).await?)
}

/// An absolute path in a form of which DataFusion takes every character as it is.
pub fn url(path: &Path) -> Result<String> {
    let url = Url::from_file_path(path).map_err(|()| "this path has no URL");
    Ok(url.at(path)?.into())
}

/// Spark and Hive keep their logs, checksums and unfinished files under such names.
fn is_hidden(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(b".") || (name.starts_with(b"_") && !name.contains(&b'='))
}

/// By its name, so that a damaged file is an error, or by its start, since some have no extension.
fn is_parquet(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    let file = File::open(path).at(path)?;
    file.take(4).read_to_end(&mut start).at(path)?;
    let extension = path.extension().unwrap_or_default();
    Ok(start == b"PAR1" || extension.eq_ignore_ascii_case("parquet"))
}
