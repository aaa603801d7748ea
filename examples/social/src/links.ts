export const linkTo = {
  post: (id: string) => `#/posts?${new URLSearchParams({ id })}`,
  user: (id: string) => `#/users?${new URLSearchParams({ id })}`,
  search: (q: string) => `#/explore?${new URLSearchParams({ q })}`,
};
