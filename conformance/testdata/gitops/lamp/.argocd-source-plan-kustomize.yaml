kustomize: {namePrefix: desk-}
