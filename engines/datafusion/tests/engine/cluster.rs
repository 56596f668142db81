//! A real scheduler and two executors.

use std::net::Ipv4Addr;

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Int32Type;
use datafusion::prelude::ParquetReadOptions;
use kfind::prelude::*;
use kfind::synth::Blobs;
use kfind_datafusion::{Error, Job, remote};
use tokio::net::TcpSocket;

use crate::command::{
    assert_bad_tables_are_refused, assert_names_are_only_names, assert_nulls_get_null_labels,
};
use crate::support::processes::{Cluster, Process, Site, command, free_ports, wait_until};
use crate::support::tables::*;
use crate::support::{assert_near, assert_same_groups};

/// Each of 16 partitions has several times the rows that its summary holds.
const SMALL_SUMMARIES: [&str; 4] = ["--columns", "vector", "--capacity", "1024"];

#[test]
fn sorted_files_give_the_clusters_found_in_memory_and_the_bits_of_one_process() {
    let points = sorted_with_a_rare_cluster().points;
    let table = vectors(&points);
    let [here, there] = [(); 2].map(|()| Site::new(&split(&table, 16)));
    let cluster = Cluster::start();
    there.run(&cluster.remote(&SMALL_SUMMARIES));
    assert!(cluster.executors.iter().all(|it| it.has_worked()));

    let (found, labelled) = (there.model::<f64>(), there.labelled());
    let in_memory = PenalizedK::new().estimate(&points).unwrap();
    assert_eq!((found.k(), in_memory.k()), (5, 5));
    assert_same_groups(&labels(&labelled), in_memory.clustering().labels());
    assert_near(
        found.clustering().inertia(),
        in_memory.clustering().inertia(),
    );
    assert_eq!(
        labels(&labelled),
        found.clustering().predict(&points).unwrap()
    );
    assert_eq!(labelled.project(&[0, 1]).unwrap(), table);

    here.run(&[&SMALL_SUMMARIES[..], &["--partitions", "16"]].concat());
    assert_eq!(here.model::<f64>(), found);
}

/// Kills an executor as soon as it `is_time`, and compares the result with an undisturbed one.
fn assert_survives_a_loss(is_time: impl Fn(&Cluster, &Site) -> bool) {
    let table = vectors(&sorted_with_a_rare_cluster().points);
    let [calm, troubled] = [(); 2].map(|()| Site::new(&split(&table, 32)));
    calm.run(&[&SMALL_SUMMARIES[..], &["--partitions", "16"]].concat());

    let mut cluster = Cluster::with(2, "15");
    let mut job = Process::start(&mut troubled.job(&cluster.remote(&SMALL_SUMMARIES)));
    wait_until(|| is_time(&cluster, &troubled) || !job.is_running());
    drop(cluster.executors.remove(0));
    assert!(
        !troubled.path("out").exists(),
        "the job was over before the loss"
    );
    assert!(job.succeeds());

    let found = troubled.model::<f64>();
    assert_eq!(found, calm.model());
    assert_eq!(
        found.clustering().sizes().iter().sum::<usize>(),
        table.num_rows()
    );
    assert_eq!(troubled.labelled(), calm.labelled());
    assert_eq!(troubled.entries().len(), calm.entries().len());
}

#[test]
fn an_executor_that_dies_while_summarising_changes_nothing() {
    assert_survives_a_loss(|cluster, _| cluster.executors[0].has_worked());
}

#[test]
fn an_executor_that_dies_while_labelling_changes_nothing() {
    assert_survives_a_loss(|_, site| {
        let is_part = |path: &std::path::PathBuf| path.extension().is_some_and(|it| it == "part");
        site.entries().iter().any(is_part)
    });
}

#[test]
fn a_job_that_loses_every_executor_fails_and_leaves_nothing() {
    let site = Site::new(&split(&vectors(&sorted_with_a_rare_cluster().points), 16));
    let (mut cluster, before) = (Cluster::with(1, "5"), site.entries());
    let mut job = Process::start(&mut site.job(&cluster.remote(&SMALL_SUMMARIES)));
    wait_until(|| cluster.executors[0].has_worked() || !job.is_running());
    cluster.executors.clear();
    assert!(!job.succeeds());
    assert_eq!(site.entries(), before);
}

#[tokio::test]
async fn the_loss_of_every_executor_between_queries_is_noticed() {
    let mut cluster = Cluster::with(1, "5");
    cluster.executors.clear();
    let error = remote::abandoned(&cluster.address).await;
    assert!(matches!(error, Error::NoExecutors { address } if address == cluster.address));
}

#[test]
fn a_thousand_clusters_of_768_columns_fit_through() {
    let sample = Blobs::gaussians(1000, 768)
        .size(3)
        .spacing(400.0)
        .generate()
        .unwrap();
    // The one partition's summary alone is past Ballista's limit for a message.
    assert!(sample.points.len() * size_of::<f64>() > 16 << 20);
    let (site, cluster) = (Site::new(&[vectors(&sample.points)]), Cluster::start());
    site.run(&cluster.remote(&["--columns", "vector", "-k", "1000"]));
    assert_eq!(site.model::<f64>().clustering().sizes(), [3; 1000]);
    assert_same_groups(&labels(&site.labelled()), &sample.labels);
}

#[test]
fn nulls_odd_names_and_bad_tables_are_handled_as_in_one_process() {
    let cluster = Cluster::start();
    assert_bad_tables_are_refused(&cluster.remote(&[]));
    assert_nulls_get_null_labels(&cluster.remote(&[]));
    assert_names_are_only_names(&cluster.remote(&[]));
}

#[test]
fn an_unreachable_scheduler_is_named() {
    // A socket that is bound and does not listen keeps its port, and refuses connections.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind((Ipv4Addr::LOCALHOST, 0).into()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let cause = format!("the scheduler at {address} cannot be reached");

    let site = Site::new(&[vectors(&three_blobs().points)]);
    site.assert_refused(
        site.job(&["--columns", "vector", "--scheduler", &address]),
        &cause,
    );
    let port = free_ports().to_string();
    site.assert_refused(
        command(&["executor", "--scheduler", &address, "--port", &port]),
        &cause,
    );
}

#[test]
fn a_scheduler_without_executors_takes_no_job_and_keeps_its_port() {
    let (site, cluster) = (
        Site::new(&[vectors(&three_blobs().points)]),
        Cluster::with(0, "5"),
    );
    site.assert_refused(
        site.job(&cluster.remote(&["--columns", "vector"])),
        "has no executors",
    );
    let (_, port) = cluster.address.split_once(':').unwrap();
    let cause = format!("cannot listen on {}", cluster.address);
    site.assert_refused(command(&["scheduler", "--port", port]), &cause);
}

#[tokio::test]
async fn sql_and_jobs_run_on_a_connected_session() {
    let site = Site::new(&split(&vectors(&three_blobs().points), 4));
    let cluster = Cluster::start();
    let context = remote::connect(&cluster.address, 4).await.unwrap();
    let folder = site.path("in").display().to_string();
    (context
        .register_parquet("t", folder, ParquetReadOptions::new())
        .await)
        .unwrap();

    // The first 200 rows are one blob, and the rest are two.
    let query = "WITH models AS (SELECT id < 200 AS is_first, kfind_estimate(vector) AS model
                                 FROM t GROUP BY id < 200)
                 SELECT kfind_predict(model, vector) AS cluster, kfind_describe(model)['k'] AS k
                 FROM t JOIN models ON (id < 200) = is_first ORDER BY id";
    let table = collected(context.sql(query).await.unwrap()).await;
    let counts = table["k"].as_primitive::<Int32Type>().values();
    assert_eq!(counts[..], [&[1; 200][..], &[2; 400]].concat());
    assert_same_groups(&labels(&table)[200..], &three_blobs().labels[200..]);

    let spoilt = context
        .sql("SELECT 1.0 / (id - 7.0) AS x FROM t")
        .await
        .unwrap();
    let error = Job::new(["x"]).run::<f64>(spoilt).await.unwrap_err();
    assert!(matches!(error, Error::Remote { .. }));
    assert_eq!(
        error.to_string(),
        "column `x` holds inf, but every value must be finite or null"
    );
}
