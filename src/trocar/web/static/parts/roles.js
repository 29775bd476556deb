// @ts-check
// The roles, in the page's words.

/** @type {Record<string, { title: string, noun: string, may: string }>} */
export const ROLES = {
  viewer: {
    title: "Viewer",
    noun: "a viewer",
    may: "Viewers watch, search and compare. They see no names, and change nothing.",
  },
  editor: {
    title: "Editor",
    noun: "an editor",
    may: "Editors see names and whole recordings. They upload, label, train and export.",
  },
  admin: {
    title: "Admin",
    noun: "an admin",
    may: "Admins do all that editors do. They also manage people, remove cases and read the log.",
  },
};
