//! The functions, called from SQL.

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::util::display::array_value_to_string;
use datafusion::prelude::{SessionContext, col};
use kfind::ndarray::array;
use kfind::prelude::*;
use kfind_datafusion::{Error, Job, Precision, model, register};

use crate::support::tables::*;
use crate::support::{assert_same_groups, assert_says};

/// `blobs` has three clusters of 200 rows, and `sales` two shops and one without prices.
async fn context() -> SessionContext {
    let mut context = SessionContext::new();
    register(&mut context).unwrap();
    let blobs = frame(&context, split(&vectors(&three_blobs().points), 5));
    context.register_table("blobs", blobs.into_view()).unwrap();
    let sales = "CREATE TABLE sales (shop TEXT, price DOUBLE, items INT) AS VALUES
                 ('a', 1, 3), ('b', 20, 1), ('a', 5, 1), ('b', 22, 1), ('a', 20, 1), ('b', 90, 1),
                 ('a', NULL, 1), ('c', NULL, 1)";
    context.sql(sales).await.unwrap();
    context
}

async fn query(sql: &str) -> RecordBatch {
    collected(context().await.sql(sql).await.unwrap()).await
}

/// The rows that `sql` gives, each as its cells with spaces between.
async fn rows(sql: &str) -> Vec<String> {
    let table = query(sql).await;
    let cells = |row| {
        let cells = table
            .columns()
            .iter()
            .map(|column| array_value_to_string(column, row).unwrap());
        Vec::from_iter(cells).join(" ").trim().into()
    };
    (0..table.num_rows()).map(cells).collect()
}

#[tokio::test]
async fn a_model_from_a_subquery_labels_the_rows() {
    for columns in ["vector", "vector[1], vector[2]"] {
        let model = format!("(SELECT kfind_estimate({columns}) FROM blobs)");
        let sql =
            format!("SELECT kfind_predict({model}, {columns}) AS cluster FROM blobs ORDER BY id");
        assert_same_groups(&labels(&query(&sql).await), &three_blobs().labels);
    }
}

#[tokio::test]
async fn each_group_gets_its_own_k() {
    let sql = "SELECT kfind_describe(kfind_estimate(vector))['k'] FROM blobs
               GROUP BY id < 200 ORDER BY id < 200";
    assert_eq!(rows(sql).await, ["2", "1"]);
}

#[tokio::test]
async fn each_row_is_labelled_by_its_own_groups_model() {
    let joined = |model: &str| {
        format!(
            "SELECT shop, price, kfind_predict({model}, price) FROM sales
             JOIN (SELECT shop, kfind_fit(2, price) AS model FROM sales GROUP BY shop) models
             USING (shop) ORDER BY shop, price"
        )
    };
    let windowed =
        "SELECT shop, price, kfind_predict(kfind_fit(2, price) OVER (PARTITION BY shop), price)
                    FROM sales ORDER BY shop, price";
    let expected = [
        "a 1.0 0", "a 5.0 0", "a 20.0 1", "a", "b 20.0 0", "b 22.0 0", "b 90.0 1", "c",
    ];
    for sql in [
        &joined("model"),
        &joined("arrow_cast(model, 'Binary')"),
        windowed,
    ] {
        assert_eq!(rows(sql).await, expected);
    }
}

#[tokio::test]
async fn a_weighted_model_is_described() {
    let sql = "SELECT it['k'], it['inertia'], it['weights'], it['centroids'], it['report'] FROM (
                 SELECT shop, kfind_describe(kfind_fit_weighted(2, items, price)) AS it
                 FROM sales WHERE shop <> 'b' GROUP BY shop) ORDER BY shop";
    assert_eq!(
        rows(sql).await,
        ["2 12.0 [4.0, 1.0] [[2.0], [20.0]] k = 2", ""]
    );
}

#[tokio::test]
async fn no_rows_give_a_null_model_and_that_gives_null_labels() {
    let sql = "SELECT count(kfind_predict((SELECT kfind_estimate(price) FROM sales WHERE price < 0), price)),
                      count(kfind_predict(NULL, price)), count(price) FROM sales";
    assert_eq!(rows(sql).await, ["0 0 6"]);
}

#[tokio::test]
async fn models_load_in_the_float_type_of_their_columns_or_options() {
    let sql = "SELECT kfind_fit(1, CAST(price AS FLOAT)), kfind_fit(1, price, 'f32'), kfind_fit(1, items),
                      kfind_estimate_weighted(items, price, ' standardize , max_k = 1,seed=3')
               FROM sales WHERE shop = 'b'";
    let table = query(sql).await;
    let bytes = |column: usize| table.column(column).as_binary_view().value(0);
    let precisions = [0, 1, 2].map(|column| model::precision(bytes(column)).unwrap());
    assert_eq!(
        precisions,
        [Precision::Single, Precision::Single, Precision::Double]
    );

    let centre = model::from_bytes::<f32>(bytes(0))
        .unwrap()
        .clustering()
        .centroids()
        .to_owned();
    assert_eq!(centre, array![[44.0]]);
    let standardized = model::from_bytes::<f64>(bytes(3)).unwrap();
    let score = standardized.clustering().transform(&array![[44.0]]);
    assert!(standardized.k() == 1 && score.unwrap()[[0, 0]] < 30.0);
    assert_says(
        model::from_bytes::<f64>(bytes(0)).unwrap_err(),
        "it is of f32, not of f64",
    );
    assert_says(
        model::from_bytes::<f32>(&bytes(0)[..20]).unwrap_err(),
        "it is damaged",
    );
}

#[tokio::test]
async fn a_literal_model_is_not_spelt_out_and_serves_as_a_column_too() {
    let found = PenalizedK::new().estimate(&three_blobs().points).unwrap();
    let (job, literal) = (Job::new(["vector"]), model::literal(&found).unwrap());
    assert!(job.label(literal.clone()).to_string().len() < 80);

    let context = context().await;
    let blobs = context
        .table("blobs")
        .await
        .unwrap()
        .sort_by(vec![col("id")]);
    let stored = collected(blobs.unwrap().with_column("model", literal).unwrap()).await;
    let labelled = frame(&context, vec![stored]).with_column("cluster", job.label(col("model")));
    assert_eq!(
        labels(&collected(labelled.unwrap()).await),
        found.clustering().labels()
    );
}

#[tokio::test]
async fn wrong_calls_are_explained() {
    let context = context().await;
    for (call, cause) in [
        ("kfind_estimate(shop)", "column `shop` has the type Utf8"),
        (
            "kfind_estimate(price, shop)",
            "column `shop` has the type Utf8",
        ),
        ("kfind_estimate('cosine')", "name at least one column"),
        (
            "kfind_estimate(price, 'cosin')",
            "the option `cosin` is invalid: the options are",
        ),
        (
            "kfind_estimate(price, 'seed=-1')",
            "it takes a whole number",
        ),
        ("kfind_estimate(DISTINCT price, items)", "takes no DISTINCT"),
        ("kfind_estimate_weighted(price)", "name at least one column"),
        (
            "kfind_fit(items, price)",
            "kfind_fit takes k, a constant whole number",
        ),
        ("kfind_fit(2.5, price)", "kfind_fit takes k"),
        ("kfind_fit(-2, price)", "kfind_fit takes k"),
        ("kfind_fit(0, price)", "at least one cluster"),
        (
            "kfind_predict(price, price)",
            "takes a model as its first argument",
        ),
        ("kfind_predict(X'00', price)", "this is no usable model"),
        (
            "kfind_predict(kfind_fit(1, price), 1, 2)",
            "a row has 2 values, but others have 1",
        ),
        (
            "kfind_describe(price)",
            "takes a model as its first argument",
        ),
    ] {
        let sql = format!("SELECT {call} FROM sales");
        let outcome = async { context.sql(&sql).await?.collect().await }.await;
        let error = Error::from(outcome.unwrap_err());
        assert!(
            !matches!(error, Error::Engine(_) | Error::Remote { .. }),
            "{call}: {error}"
        );
        assert_says(error, cause);
    }
}
