fn main() -> std::process::ExitCode {
    hnefi::cli::main()
}
