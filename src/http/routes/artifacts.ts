import type { Route } from "../route.ts";

export const artifactRoutes: Route[] = [];
