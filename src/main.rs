fn main() {
    hnefi::cli::main()
}
