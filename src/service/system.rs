//! What the service needs from the operating system, beyond the standard library's portable part.

use std::fs::{DirBuilder, OpenOptions};
use std::io;
use std::path::Path;
use std::time::Duration;

use tokio::net::TcpStream;

/// Creates a file if it is missing, and its folders, for their owner alone.
pub fn create_private(file: &Path) -> io::Result<()> {
    let folder = file.parent().unwrap_or(file);
    let (mut folders, mut options) = (DirBuilder::new(), OpenOptions::new());
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
        folders.mode(0o700);
        options.mode(0o600);
        // An empty folder was made for us, but one with other things in it is not ours to close. Either may belong
        // to another user, as a mounted volume does; then the file's own mode protects it.
        if folder.read_dir().is_ok_and(|mut entries| entries.next().is_none()) && folder != std::env::temp_dir() {
            std::fs::set_permissions(folder, PermissionsExt::from_mode(0o700)).ok();
        }
        // A restored backup may have come with a wider mode.
        std::fs::set_permissions(file, PermissionsExt::from_mode(0o600)).ok();
    }
    folders.recursive(true).create(folder)?;
    options.append(true).create(true).open(file).map(drop)
}

/// Only Linux gives each thread a niceness of its own.
pub fn lower_thread_priority(niceness: i32) {
    if cfg!(target_os = "linux") && niceness > 0 {
        #[cfg(unix)]
        rustix::process::nice(niceness).ok();
    }
}

/// The usual soft limit of 1024 open files is below the cap on connections.
pub fn raise_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let maximum = getrlimit(Resource::Nofile).maximum;
        setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).ok();
    }
}

/// Makes the kernel drop a connection whose client has vanished or has stopped reading. That frees its work.
pub fn watch_peer(stream: &TcpStream, patience: Duration) -> io::Result<()> {
    let socket = socket2::SockRef::from(stream);
    #[cfg(target_os = "linux")]
    socket.set_tcp_user_timeout(Some(patience))?;
    socket.set_tcp_keepalive(&socket2::TcpKeepalive::new().with_time(patience))
}

/// Starts listening for SIGTERM now, and resolves on it or on Ctrl-C.
pub fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let [mut interrupt, mut terminate] = {
        use tokio::signal::unix::{SignalKind, signal};
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?]
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_shutdown()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}
