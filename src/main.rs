// The system allocator hands large buffers back to the kernel, and each request would fault them in anew.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    quietbeam::cli::main()
}
