//! The scheduler and the executor.

use std::net::{IpAddr, SocketAddr, TcpListener};

use ballista_executor::executor_process::ExecutorProcessConfig;
use ballista_scheduler::config::SchedulerConfig;
use kfind_datafusion::remote;

use crate::options::{Executor, Network, Scheduler};
use crate::{At, Result};

const HEARTBEAT_SECONDS: u64 = 1;

/// Every pass is a job that holds a model and the partitions' states, so none is kept for long.
const KEEP_JOBS_SECONDS: u64 = 120;

pub async fn scheduler(options: Scheduler) -> Result<()> {
    let network = &options.network;
    network.check(&[options.port])?;
    let config = SchedulerConfig {
        bind_host: network.bind.to_string(),
        bind_port: options.port,
        external_host: network.advertised(),
        executor_timeout_seconds: options.executor_timeout,
        no_executors_grace_period_seconds: options.executor_timeout,
        expire_dead_executor_interval_seconds: HEARTBEAT_SECONDS,
        finished_job_data_clean_up_interval_seconds: KEEP_JOBS_SECONDS,
        finished_job_state_clean_up_interval_seconds: KEEP_JOBS_SECONDS,
        ..SchedulerConfig::default()
    };
    Ok(remote::run_scheduler(config).await?)
}

pub async fn executor(options: Executor) -> Result<()> {
    let (network, ports) = (&options.network, [options.port, options.port + 1]);
    network.check(&ports)?;
    let parent = options.work_dir.unwrap_or_else(std::env::temp_dir);
    let work_dir = tempfile::TempDir::with_prefix_in("kfind-engine-", &parent).at(&parent)?;
    let defaults = ExecutorProcessConfig::default();
    let config = ExecutorProcessConfig {
        scheduler_host: options.scheduler.host,
        scheduler_port: options.scheduler.port,
        bind_host: before_port(network.bind),
        port: ports[0],
        grpc_port: ports[1],
        external_host: Some(network.advertised()),
        vcores: options.cores.map_or(defaults.vcores, Into::into),
        work_dir: Some(work_dir.path().to_string_lossy().into()),
        executor_heartbeat_interval_seconds: HEARTBEAT_SECONDS,
        ..defaults
    };
    Ok(remote::run_executor(config).await?)
}

impl Network {
    /// Names a port that is taken, which Ballista does not, and warns if others can reach it.
    fn check(&self, ports: &[u16]) -> Result<()> {
        for address in ports.iter().map(|&port| SocketAddr::new(self.bind, port)) {
            TcpListener::bind(address)
                .map_err(|error| format!("cannot listen on {address}: {error}"))?;
            if !self.bind.is_loopback() {
                log::warn!("whoever reaches {address} can read and write the executors' files");
            }
        }
        Ok(())
    }

    fn advertised(&self) -> String {
        (self.advertise.clone()).unwrap_or_else(|| before_port(self.bind))
    }
}

/// `address` as it is written before a colon and a port.
fn before_port(address: IpAddr) -> String {
    match address {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    }
}
