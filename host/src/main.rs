fn main() -> std::process::ExitCode {
    tabwarden::cli::main()
}
