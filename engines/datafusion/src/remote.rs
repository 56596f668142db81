//! Running across machines, on Ballista.
//!
//! Ballista loads no plug-ins, so its scheduler and executors must be started with this crate's
//! functions. **It has no authentication and no encryption**: whoever reaches a port can read and
//! write any file that those processes can.

use std::io::ErrorKind;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use ballista::prelude::SessionContextExt;
use ballista_core::config::BALLISTA_SHUFFLE_COMPRESSION_CODEC;
use ballista_core::error::BallistaError;
use ballista_core::extension::SessionConfigExt;
use ballista_core::utils::default_session_builder;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::error::DataFusionError;
use datafusion::execution::SessionState;
use datafusion::prelude::{SessionConfig, SessionContext};

use crate::error::{Error, Result};
use crate::{options, register, repeatable};

/// A model is one message. Ballista's 16 MiB would not hold 3,000 centres of 768 columns.
const MAX_MESSAGE: u32 = 1 << 30;

/// Servers that were started a moment ago are asked this often, this far apart.
const PROBES: usize = 50;
const PROBE_INTERVAL: Duration = Duration::from_millis(100);
const PROBE_TIMEOUT_SECONDS: u64 = 10;
const WATCH_INTERVAL: Duration = Duration::from_secs(2);

/// A session whose queries run on the `scheduler` at `HOST:PORT`, with this crate's functions.
///
/// Tables are read in `partitions` parts, which should be at least the cores of all executors.
/// Every process must see a file at the same path.
///
/// # Errors
/// If within about five seconds no scheduler answers, or it has no executor.
pub async fn connect(scheduler: &str, partitions: usize) -> Result<SessionContext> {
    wait_for(scheduler, "readyz").await?;
    let config = SessionConfig::new_with_ballista()
        .with_target_partitions(partitions)
        .with_ballista_grpc_client_max_message_size(MAX_MESSAGE as usize)
        // Summaries are measurements, which hardly compress.
        .set_str(BALLISTA_SHUFFLE_COMPRESSION_CODEC, "none");
    let state = default_session_builder(repeatable(config))?;
    let mut context =
        SessionContext::remote_with_state(&format!("df://{scheduler}"), state).await?;
    // Connecting drops the functions that a state has.
    register(&mut context)?;
    Ok(context)
}

/// Ends once the `scheduler` has been without executors for about five seconds. Race it with a job.
///
/// Ballista fails the queries that are running when its last executor goes, but lets those that come
/// later wait for ever, and a job is many queries.
pub async fn abandoned(scheduler: &str) -> Error {
    loop {
        tokio::time::sleep(WATCH_INTERVAL).await;
        // A scheduler that does not answer may only be busy. If it is gone, its queries fail.
        if let Err(error @ Error::NoExecutors { .. }) = wait_for(scheduler, "readyz").await {
            return error;
        }
    }
}

/// Runs Ballista's scheduler. It replaces the session builder and message limits of `config`.
///
/// # Errors
/// If it cannot listen at its address.
pub async fn run_scheduler(config: SchedulerConfig) -> Result<()> {
    let host: IpAddr = (config.bind_host.parse())
        .map_err(|_| options::invalid("bind_host", "it takes an IP address"))?;
    let address = SocketAddr::new(host, config.bind_port);
    let config = SchedulerConfig {
        override_session_builder: Some(Arc::new(|config| Ok(session(config)?))),
        grpc_server_max_decoding_message_size: MAX_MESSAGE,
        grpc_server_max_encoding_message_size: MAX_MESSAGE,
        grpc_client_max_message_size: MAX_MESSAGE,
        ..config
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    Ok(start_server(cluster, address, Arc::new(config)).await?)
}

/// Runs a Ballista executor until it is told to stop. It replaces the functions and message limits
/// of `config`.
///
/// # Errors
/// If within about five seconds no scheduler answers, or it cannot listen at its address.
pub async fn run_executor(config: ExecutorProcessConfig) -> Result<()> {
    // Ballista's own wait for a scheduler never ends.
    let scheduler = format!("{}:{}", config.scheduler_host, config.scheduler_port);
    wait_for(&scheduler, "healthz").await?;
    let functions = &session(SessionConfig::new_with_ballista())?;
    let config = ExecutorProcessConfig {
        override_function_registry: Some(Arc::new(functions.into())),
        grpc_max_decoding_message_size: MAX_MESSAGE,
        grpc_max_encoding_message_size: MAX_MESSAGE,
        ..config
    };
    Ok(start_executor_process(Arc::new(config)).await?)
}

fn session(config: SessionConfig) -> Result<SessionState> {
    let mut state = default_session_builder(config)?;
    register(&mut state)?;
    Ok(state)
}

/// Waits until one of the scheduler's probes passes.
async fn wait_for(scheduler: &str, probe: &str) -> Result<()> {
    let request = minreq::get(format!("http://{scheduler}/{probe}"));
    let request = request.with_timeout(PROBE_TIMEOUT_SECONDS);
    let unreachable = |reason: String| Error::Unreachable {
        address: scheduler.into(),
        reason,
    };
    let mut probes_left = PROBES;
    loop {
        let request = request.clone();
        let answer = tokio::task::spawn_blocking(|| request.send()).await;
        let answer = answer.map_err(|error| DataFusionError::ExecutionJoin(error.into()))?;
        let not_yet = match answer.map(|response| response.status_code) {
            Ok(200) => return Ok(()),
            Ok(503) => Error::NoExecutors {
                address: scheduler.into(),
            },
            Err(minreq::Error::IoError(error)) if error.kind() == ErrorKind::ConnectionRefused => {
                unreachable(error.to_string())
            }
            Ok(status) => return Err(unreachable(format!("another server answers {status}"))),
            Err(error) => return Err(unreachable(error.to_string())),
        };
        probes_left -= 1;
        if probes_left == 0 {
            return Err(not_yet);
        }
        tokio::time::sleep(PROBE_INTERVAL).await;
    }
}

impl From<BallistaError> for Error {
    fn from(error: BallistaError) -> Self {
        error.into_datafusion().into()
    }
}
