package rule

// Host is replaced in ruletest.Case by App: deploy.App{GatesSync: true}.
type Host struct{ InArgoCD bool }
