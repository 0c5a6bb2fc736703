package cli

// commands lists the subcommands in the order of the help.
func commands() []*command {
	return []*command{
		// One to a line.
		initCommand,
		checkCommand,
		planCommand,
		diffCommand,
		fixCommand,
		renderCommand,
		rulesCommand,
		snapshotCommand,
		argocdCommand,
		wrapCommand,
		completionCommand(),
		versionCommand,
		helpCommand(),
	}
}
